# SPDX-License-Identifier: BSD-2-Clause
"""What comes out of BMv2, against what xdpml says."""

import re

import bmv2
from packets import write_pcap


def train(xdpml, folder, traffic, *options):
    benign, attack = (write_pcap(folder / f"{i}.pcap", part) for i, part in enumerate(traffic))
    model = folder / "model.bin"
    xdpml("train", *options, "--benign", benign, "--attack", attack, "--allow-mixed", "-o", model)
    return model


def reason_numbers(folder):
    text = next(folder.glob("xdpml*.p4")).read_text()
    return {name.lower(): int(n) for name, n in re.findall(r"REASON_(\w+) *= +(\d+);", text)}


def expected_verdicts(xdpml, model, path):
    """Class names and margins, on the CPU and, for root, in XDP as well."""
    rows = xdpml.predictions(model, path)
    return [(row["class"], [int(n) for n in list(row.values())[2:] if n]) for row in rows]


def class_names(folder):
    return re.findall(r'// Class \d+ is "(.*)"\.', next(folder.glob("xdpml*.p4")).read_text())


def assert_same_verdicts(xdpml, model, folder, frames, out, times_us=None):
    path = write_pcap(folder / "sent.pcap", frames, times_us=times_us)
    numbers = [int(row["frame"]) - 1 for row in xdpml.rows("features", "--with", "frame", path)]
    expected = expected_verdicts(xdpml, model, path)
    n_margins = max(len(margins) for _, margins in expected)
    names, malformed = class_names(folder), reason_numbers(folder)["malformed"]
    verdicts = [bmv2.verdict(frame, n_margins) for frame in out]

    assert [original for *_, original in verdicts] == frames
    assert len({str(verdict) for verdict in expected}) > 2
    for number, (name, margins) in zip(numbers, expected, strict=True):
        reason, index, got, _ = verdicts[number]
        assert (reason == malformed) == (name == "malformed")
        assert name == "malformed" or (names[index], got) == (name, margins)


def show_features(source, names):
    """Puts the features in the verdict's header, before any margins."""
    members = [name.replace(".", "_") for name in names]
    fields = "".join(f"bit<64> {member};" for member in members)
    stores = "".join(f"hdr.leaving.{m} = (bit<64>)meta.packet.{m};" for m in members)
    text = source.read_text().replace("bit<16> class;", "bit<16> class;" + fields, 1)
    source.write_text(text.replace("hdr.leaving.class =", stores + "hdr.leaving.class ="))
