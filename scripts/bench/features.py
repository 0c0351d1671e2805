#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-2-Clause
"""`xdpml features` against `tshark -T fields`, on generated traffic and on public captures."""

import lzma
import tempfile
from pathlib import Path

from programs import XDPML, public_data, run
from timing import best_times

FIELDS = (
    "ip.version ip.len ip.proto ip.ttl ip.dsfield ip.flags.df ip.flags.mf ip.frag_offset "
    "tcp.srcport tcp.dstport udp.srcport udp.dstport tcp.flags tcp.window_size_value "
    "tcp.hdr_len icmp.type icmp.code tcp.len udp.length"
)
PUBLIC = [
    "attack/pkt.TCP.synflood.spoofed.pcap.xz",
    "attack/amp.UDP.bacnet.IOT.37810.pcapng.xz",
    "benign/ntopng-web_test_01.pcap.xz",
]


def compare(capture: Path) -> None:
    fields = [f"-e{field}" for field in FIELDS.split()]
    ours, theirs = best_times(
        lambda: run(XDPML, "features", capture),
        lambda: run("tshark", "-nr", capture, "-Tfields", *fields),
        rounds=2 if capture.stat().st_size > 1 << 20 else 9,
    )
    run(XDPML, "features", capture, output=capture.parent / "rows")
    packets = (capture.parent / "rows").read_bytes().count(b"\n") - 1
    print(f"{capture.name:<34} {packets:>8,} {ours:>8.3f} {theirs:>8.2f} {theirs / ours:>6.0f}x")


def main(folder: Path) -> None:
    print(f"{'CPU seconds':<34} {'packets':>8} {'xdpml':>8} {'tshark':>8} {'ratio':>7}")
    for count in 1000, 200_000:
        capture = folder / f"generated-{count}.pcap"
        options = ["--to", "192.0.2.1", "--count", str(count), "-o", str(capture)]
        run(Path(XDPML).with_name("traffic"), "benign", "syn", "ntp", *options)
        compare(capture)

    public = public_data()
    for name in PUBLIC:
        packed = public / name
        (folder / packed.stem).write_bytes(lzma.decompress(packed.read_bytes()))
        compare(folder / packed.stem)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
