# SPDX-License-Identifier: BSD-2-Clause
"""Small model files for `xdpml compile`, made without the libraries that write them."""

import json
import math

LIGHTGBM = """tree
version=v4
num_tree_per_iteration=1
max_feature_idx=1
objective=binary sigmoid:1
feature_names=Column_0 Column_1
feature_infos=[20:1500] [1:17]

Tree=0
num_leaves=3
split_feature=0 1
threshold=100.5 6.5
decision_type=2 2
left_child=-1 -2
right_child=1 -3
leaf_value=-2 1 3

end of trees
"""
# Of packets: a source port of up to 123 means class 1.
NTP_MODEL = """tree
version=v4
num_tree_per_iteration=1
max_feature_idx=0
objective=binary sigmoid:1
feature_names=l4.sport
feature_infos=[0:65535]

Tree=0
num_leaves=2
split_feature=0
threshold=123.5
decision_type=2
left_child=-1
right_child=-2
leaf_value=2 -2

end of trees
"""


def xgboost(objective="binary:logistic", names=(), width=2, tree=None, **attributes):
    """LIGHTGBM's model as version 1 saved it, with a deleted node."""
    tree = {
        "left_children": [2, -1, -1, 4, -1, -1],
        "right_children": [3, -1, -1, 5, -1, -1],
        "split_indices": [0, 2**31 - 1, 0, 1, 0, 0],
        "split_conditions": [101, math.nan, -2, 7, 1, 3],
        "default_left": [True, True, False, False, False, False],
        **(tree or {}),
    }
    learner = {
        "attributes": attributes,
        "feature_names": names,
        "gradient_booster": {"name": "gbtree", "model": {"trees": [tree], "tree_info": [0]}},
        "learner_model_param": {"base_score": "5E-1", "num_class": "0", "num_feature": str(width)},
        "objective": {"name": objective},
    }
    return json.dumps({"learner": learner, "version": [1, 0, 2]})


def varint(number):
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def field(number, content):
    """Of a protobuf message, as ONNX is."""
    return varint(number << 3 | 2) + varint(len(content)) + content
