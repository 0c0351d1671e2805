# SPDX-License-Identifier: BSD-2-Clause
"""Data for training in the current folder, and measures of the models that come of it."""

import math
import random

from packets import write_pcap
from scenes import customers, ntp_flood, queries, syn_flood
from tables import write_table

OUT = ("-o", "model.bin")


def write(path, rows, header="x,y,service,kind"):
    return write_table(path, [header], rows)


def ring(count, seed=1, services=("dns", "web", "ntp")):
    """Attacks lie outside a circle, which no few cuts can follow, or are of one service."""
    chance = random.Random(seed)
    for _ in range(count):
        x, y, service = chance.gauss(0, 1), chance.gauss(0, 1), chance.choice(services)
        attack = math.hypot(x, y) > 1.5 or service == "ntp"
        yield round(200 + 20 * x), round(200 + 20 * y), service, "attack" if attack else "benign"


def table(rows, path="train.csv"):
    return "--table", write(path, rows), "--label", "kind"


def captures():
    benign = write_pcap("benign.pcap", customers(900) + queries(300))
    return "--benign", benign, "--attack", write_pcap("a.pcap", syn_flood(200) + ntp_flood(200))


def column(xdpml, model, path, name="class"):
    return [row[name] for row in xdpml.rows("predict", model, path)]


def scores(xdpml, model, path):
    return [float(score) for score in column(xdpml, model, path, "score")]


def accuracy(xdpml, model, path):
    return xdpml.json("eval", model, "--table", path, "--label", "kind")["accuracy"]


def agreement(xdpml, first, second, path):
    pairs = list(zip(column(xdpml, first, path), column(xdpml, second, path), strict=True))
    return sum(a == b for a, b in pairs) / len(pairs)
