#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-2-Clause
"""Models by flow phase on the benign captures, and the curve of a second opinion.

Each figure is on connections or rows that the models did not learn from.
"""

import tempfile
import zlib
from pathlib import Path

import pandas as pd

from captures import table
from programs import XDPML, public_data, run

# The start of a capture's name is its label. All of these are encrypted.
APPLICATIONS = {
    "web": ("firefox", "reddit", "pinterest", "tumblr", "weibo"),
    "video": ("netflix", "youtube"),
    "calls": ("zoom", "teams", "wa_voice", "wa_video", "telegram_videocall", "whatsapp_login_call"),
    "vpn": ("opera-vpn", "openvpn", "wireguard", "tunnelbear", "forticlient", "anyconnect"),
    "remote": ("anydesk", "teamviewer", "ssh", "rdp"),
}
KEY = ["file", "src", "dst", "ip.proto", "l4.sport", "l4.dport"]
SHAPE = (
    "ip.len,flow.packets,flow.bytes,flow.duration,flow.len_min,flow.len_max,flow.len_mean,"
    "flow.gap_min,flow.gap_max,flow.gap_mean"
)
PHASES = (4, 8, 16)
CONFIDENCE = 0.9
HEAVY_BYTES = 20_000
FOLDS = 4


def predictions(
    work: Path, fitted: pd.DataFrame, tested: pd.DataFrame, *words: str
) -> pd.DataFrame:
    """Each tested row's class, and the model's probability of it."""
    learned, asked, model = work / "fitted.csv", work / "tested.csv", work / "model.bin"
    fitted.to_csv(learned, index=False)
    tested.to_csv(asked, index=False)
    options = "--table", learned, "--label", "label", "--holdout", "0", "--threads", "1"
    run(XDPML, "train", *options, *words, "-o", model)
    got = table("predict", model, asked).set_index(tested.index)
    if fitted["label"].nunique() == 2:
        got["score"] = got["score"].where(got["score"] > 0.5, 1 - got["score"])
    return got


def fold_of(*ends: object) -> int:
    return zlib.crc32(" ".join(sorted(map(str, ends))).encode()) % FOLDS


def read_flows(data: Path) -> pd.DataFrame:
    """Both directions of a connection are in one fold."""
    captures = sorted((data / "benign").iterdir())
    packets = table("features", "--set", "all", "--with", "file,src,dst", *captures)
    packets = packets[packets["flow.packets"] > 0].copy()
    packets["run"] = (packets["flow.packets"] == 1).groupby([packets[k] for k in KEY]).cumsum()
    packets["flow"] = packets.groupby([*KEY, "run"]).ngroup()
    packets["total"] = packets.groupby("flow")["flow.bytes"].transform("max")
    packets["fold"] = list(map(fold_of, *(packets[k] for k in KEY)))
    return packets


def cross_validate(
    work: Path, packets: pd.DataFrame, phases: tuple[int, ...], features: str
) -> pd.DataFrame:
    early = packets[packets["flow.packets"] <= phases[-1]]
    columns = [*features.split(","), "label"]
    words = "--phases", ",".join(map(str, phases)), "--features", features, "--trees", "30"
    parts = [
        predictions(
            work,
            early[early["fold"] != fold][columns],
            early[early["fold"] == fold][columns],
            *words,
        )
        for fold in range(FOLDS)
    ]
    return early.join(pd.concat(parts))


def application(path: str) -> str | None:
    name = Path(path).name.removeprefix("ndpi-")
    return next((label for label, starts in APPLICATIONS.items() if name.startswith(starts)), None)


def tell_applications(work: Path, packets: pd.DataFrame) -> None:
    labels = {path: application(path) for path in packets["file"].unique()}
    labelled = packets.assign(label=packets["file"].map(labels)).dropna(subset="label")
    judged = cross_validate(work, labelled, PHASES, SHAPE)
    judged["right"] = judged["class"] == judged["label"]
    print("Applications, from sizes and gaps:", ", ".join(APPLICATIONS))
    print("  at packet   flows  accuracy  commonest    sure  of those")
    for count in (1, *PHASES):
        at = judged[judged["flow.packets"] == count]
        sure = at[at["score"] >= CONFIDENCE]
        print(
            f"  {count:9} {len(at):7} {at['right'].mean():9.1%}"
            f" {at['label'].value_counts(normalize=True).max():10.1%}"
            f" {len(sure) / len(at):7.1%} {sure['right'].mean():9.1%}"
        )


def predict_heavy_flows(work: Path, packets: pd.DataFrame) -> None:
    heavy = packets["total"] >= HEAVY_BYTES
    labelled = packets.assign(label=heavy.map({True: "heavy", False: "light"}))
    judged = cross_validate(
        work, labelled, PHASES, SHAPE + ",ip.proto,l4.sport,l4.dport,tcp.window"
    )
    share = packets[heavy]["ip.len"].sum() / packets["ip.len"].sum()
    print(
        f"\nHeavy flows, of {HEAVY_BYTES:,} bytes or more: {packets[heavy]['flow'].nunique():,} of"
        f" {packets['flow'].nunique():,}, with {share:.0%} of the bytes"
    )
    print(f"  {'at packet':>9} {'flows':>7} {'recall':>9} {'precision':>10} {'by bytes':>9}")
    for count in PHASES:
        # A flow that is heavy already needs no prediction.
        at = judged[(judged["flow.packets"] == count) & (judged["flow.bytes"] < HEAVY_BYTES)]
        real, flagged = at["label"] == "heavy", at["class"] == "heavy"
        print(
            f"  {count:9} {len(at):7} {flagged[real].mean():9.1%} {real[flagged].mean():10.1%}"
            f" {at[real & flagged]['total'].sum() / at[real]['total'].sum():9.1%}"
        )


def second_opinion(work: Path, title: str, rows: pd.DataFrame, small: str, large: str) -> None:
    tested = rows.sample(frac=0.3, random_state=1)
    fitted = rows.drop(tested.index)
    first, second = (predictions(work, fitted, tested, *words.split()) for words in (small, large))
    print(f"\n{title}: `{small}`, then `{large}`")
    print(f"  {'confidence':>10} {'in kernel':>10} {'accuracy':>9}")
    for confidence in (0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.99, 1.01):
        sure = first["score"] >= confidence
        right = first["class"].where(sure, second["class"]) == tested["label"]
        print(f"  {min(confidence, 1):10.0%} {sure.mean():10.1%} {right.mean():9.2%}")


def second_opinions(work: Path, tabular: Path) -> None:
    names = {False: "benign", True: "attack"}
    unsw = pd.read_csv(tabular / "unsw-nb15/UNSW_NB15_82332rows.csv.xz", encoding="utf-8-sig")
    unsw = unsw.drop(columns=["id", "attack_cat"]).assign(label=(unsw["label"] == 1).map(names))
    second_opinion(work, "UNSW-NB15", unsw, "--trees 40 --depth 6", "--trees 300 --depth 10")

    kdd = pd.read_csv(tabular / "nsl-kdd/KDDTrain+_20Percent.txt.xz", header=None)
    kdd = kdd.iloc[:, :41].add_prefix("column").assign(label=(kdd[41] != "normal").map(names))
    second_opinion(work, "NSL-KDD", kdd, "--trees 5 --depth 4", "--trees 300 --depth 10")


def main() -> None:
    data = public_data()
    with tempfile.TemporaryDirectory() as folder:
        packets = read_flows(data)
        tell_applications(Path(folder), packets)
        predict_heavy_flows(Path(folder), packets)
        second_opinions(Path(folder), data / "tabular")


if __name__ == "__main__":
    main()
