# SPDX-License-Identifier: BSD-2-Clause
"""Capture formats, link types and damaged files, seen through `features`."""

import gzip
import lzma
import random
import select
import socket
import struct
import subprocess

import pytest

from packets import UDP, ethernet, ipv4, ipv6, nflog, udp, write_pcap
from pcapng import Section

V4, V6 = ipv4(UDP, udp(b"hi", sport=4)), ipv6(UDP, udp(b"hi", sport=6))
ARP = ethernet(bytes(28), ethertype=0x0806)
RADIOTAP = 127


def ports(xdpml, *words, **options):
    return [int(row["l4.sport"]) for row in xdpml.rows("features", *words, **options)]


def numbered(count, size=0):
    noise = random.Random(1).randbytes
    return [ethernet(ipv4(UDP, udp(noise(size), sport=port))) for port in range(count)]


@pytest.mark.parametrize(
    "link_type, frames",
    [
        (1, [ethernet(V4, vlans=[1, 2]), ARP, ethernet(V6)]),
        (0, [b"\2\0\0\0" + V4, b"\0\0\0\x1e" + V6]),
        (108, [b"\0\0\0\2" + V4, b"\0\0\0\x18" + V6]),
        (9, [b"\xff\3\0\x21" + V4, b"\xc0\x21" + V4, b"\x57" + V6]),
        (50, [b"\xff\3\0\x21" + V4, b"\x8f\0\x86\xdd" + V6]),
        # Ethernet, with the bits that announce four bytes of checksum.
        (0x24000001, [ethernet(V4) + b"\xff" * 4, ethernet(V6) + b"\xff" * 4]),
        (101, [V4, b"", V6]),
        (104, [b"\x0f\0\x08\0" + V4, b"\x0f\0\x86\xdd" + V6]),
        (113, [bytes(14) + b"\x08\0" + V4, b"\0", bytes(14) + b"\x86\xdd" + V6]),
        (276, [b"\x08\0" + bytes(18) + V4, b"\x86\xdd" + bytes(18) + V6]),
        (192, [b"\0\0\x08\0\1\0\0\0" + ethernet(V4), b"\0\0\x08\0\x65\0\0\0" + V6]),
        (239, [nflog(2, V4), bytes(12), nflog(10, V6)]),
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
def test_link_types_give_the_same_features(xdpml, tmp_path, link_type, frames):
    plain = write_pcap(tmp_path / "plain", [ethernet(V4), ethernet(V6)])
    other = write_pcap(tmp_path / "other", frames, link_type)
    assert ports(xdpml, plain) == [4, 6]
    assert xdpml("features", other).stdout == xdpml("features", plain).stdout


def test_pcapng_mixes_byte_orders_link_types_and_clocks(xdpml):
    first = Section("<").interface(1, 96).interface(101, resolution=9, offset=100)
    first.packet(ethernet(V4), ticks=1_500_000).block(0xBAD, "I", 1).block(0x777, "I", 1)
    first.packet(V6, interface=1, ticks=5 << 32)
    second = Section(">").interface(228, snap=29, resolution=0x80 | 10).packet(V4, ticks=1280)
    second.block(3, "I", len(V4), tail=V4[:29])
    second.block(2, "HH4I", 0, 0, 0, 512, len(V4), len(V4), tail=V4)
    rows = xdpml.rows("features", "--with", "frame,time", "-", input=first.bytes + second.bytes)
    assert [(row["frame"], row["time"], row["l4.sport"], row["payload.1"]) for row in rows] == [
        ("1", "1.500000000", "4", "105"),
        ("3", "121.474836480", "6", "105"),
        ("4", "1.250000000", "4", "105"),
        ("5", "0.000000000", "4", "0"),
        ("6", "0.500000000", "4", "105"),
    ]


def test_a_link_type_without_ip_is_named(xdpml, tmp_path):
    path = write_pcap(tmp_path / "wifi", [bytes(40)], RADIOTAP)
    assert "IEEE802_11_RADIO" in xdpml.error("features", path)

    mixed = Section().interface(RADIOTAP).interface().packet(bytes(40)).packet(ethernet(V4), 1)
    done = xdpml("features", "-", input=mixed.bytes)
    assert len(done.stdout.splitlines()) == 2
    assert "warning" in done.stderr and "IEEE802_11_RADIO" in done.stderr


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress])
def test_compression_is_told_by_content(xdpml, tmp_path, compress):
    plain = write_pcap(tmp_path / "plain", numbered(1000, 300)).read_bytes()
    packed = compress(plain)
    assert ports(xdpml, "-", input=packed) == list(range(1000))

    half = packed[: len(packed) // 2]
    assert "cut off" in xdpml("features", "-", input=half).stderr
    some = ports(xdpml, "-", input=half)
    assert some == list(range(len(some))) and len(some) > 500 - 65536 / 300

    (tmp_path / "half").write_bytes(half)
    assert "cut off" in xdpml("features", tmp_path / "half").stderr
    assert ports(xdpml, tmp_path / "half")[: len(some)] == some


def test_joined_gzip_files_are_read_whole(xdpml, tmp_path):
    plain = write_pcap(tmp_path / "plain", numbered(1000, 300)).read_bytes()
    (tmp_path / "joined").write_bytes(gzip.compress(plain[:999]) + gzip.compress(plain[999:]))
    assert ports(xdpml, tmp_path / "joined") == list(range(1000))


@pytest.mark.parametrize("packer", ["gzip", "xz", "zstd"])
@pytest.mark.parametrize("packets", [3, 100])
def test_a_wrong_bit_in_compressed_data_is_an_error(xdpml, tmp_path, packer, packets):
    """Noise is stored as it is, so only the checksum can tell."""
    plain = write_pcap(tmp_path / "plain", numbered(packets, 3000))
    damaged = bytearray(subprocess.check_output([packer, "-c", plain]))
    damaged[len(damaged) // 2] ^= 1
    (tmp_path / "damaged").write_bytes(damaged)
    assert "cut off" not in xdpml.error("features", tmp_path / "damaged")
    xdpml.error("features", "-", input=bytes(damaged))


def test_gzip_is_read_from_a_socket(xdpml, tmp_path):
    plain = write_pcap(tmp_path / "plain", numbered(3)).read_bytes()
    ours, theirs = socket.socketpair()
    with ours:
        ours.sendall(gzip.compress(plain))
    with theirs:
        assert ports(xdpml, "-", stdin=theirs) == [0, 1, 2]


def test_zstd(xdpml, tmp_path):
    plain = write_pcap(tmp_path / "plain", numbered(2)).read_bytes()
    stored = (
        b"\x28\xb5\x2f\xfd\x20" + bytes([len(plain)]) + (len(plain) << 3 | 1).to_bytes(3, "little")
    )
    assert ports(xdpml, "-", input=stored + plain) == [0, 1]


@pytest.mark.parametrize("lost", [1, 20, 50])
def test_a_cut_capture_gives_its_whole_packets(xdpml, tmp_path, lost):
    section = Section().interface()
    for frame in numbered(3):
        section.packet(frame)
    for whole in write_pcap(tmp_path / "whole", numbered(3)).read_bytes(), section.bytes:
        assert ports(xdpml, "-", input=whole[:-lost]) == [0, 1]
        assert "cut off after frame 2" in xdpml("features", "-", input=whole[:-lost]).stderr
        assert not xdpml("features", "-", input=whole).stderr


def test_empty_captures_give_a_header(xdpml, tmp_path):
    for empty in write_pcap(tmp_path / "empty", []).read_bytes(), Section().bytes, b"":
        assert len(xdpml("features", "-", input=empty).stdout.splitlines()) == 1


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"a,b\n1,2\n", "not a pcap or pcapng capture"),
        (Section().packet(V4).bytes, "interface 0"),
        (Section().bytes + struct.pack("<III", 6, 1 << 31, 0), "length of 2147483648"),
        (Section().interface().bytes[:-1] + b"\1", "lengths differ"),
        (Section().interface().block(6, "5I", 0, 0, 0, 99, 99).bytes, "shorter than"),
        (Section().interface(resolution=20).bytes, "resolution"),
        (struct.pack("<IHH8x6I", 0xA1B2C3D4, 2, 4, 65535, 1, 0, 0, 1 << 30, 9), "capture length"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(xdpml, content, cause):
    message = xdpml.error("features", "-", input=content)
    assert "standard input" in message and cause in message


def test_a_malformed_packet_keeps_its_row(xdpml, tmp_path):
    path = write_pcap(tmp_path / "cut", [ethernet(V4)[:36], ARP, ethernet(V6)])
    rows = xdpml.rows("features", "--with", "frame,malformed", path)
    assert [(row["frame"], row["malformed"], row["ip.len"]) for row in rows] == [
        ("1", "1", "30"),
        ("3", "0", "50"),
    ]


def test_a_file_name_stays_text(xdpml, tmp_path):
    write_pcap(tmp_path / '=1,"2"\n', numbered(1))
    (row,) = xdpml.rows("features", "--with", "file", '=1,"2"\n', cwd=tmp_path)
    assert row["file"] == '\'=1,"2"\\x0a'


def test_wrong_usage_and_unreadable_files(xdpml, tmp_path):
    assert "some" in xdpml.error("features", "--set", "some", "-", status=2)
    assert "colour" in xdpml.error("features", "--with", "colour", "-", status=2)
    assert "No such file" in xdpml.error("features", tmp_path / "absent")
    assert "Is a directory" in xdpml.error("features", tmp_path)


def test_a_pipe_streams(xdpml, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([xdpml.path, "features", "-"], **pipes) as process:
        process.stdin.write(write_pcap(tmp_path / "one", numbered(1)).read_bytes())
        for start in b"ip.version,", b"4,28,17,":
            assert select.select([process.stdout], [], [], 30)[0]
            assert process.stdout.readline().startswith(start)


def test_public_link_types_without_ip(xdpml, data):
    assert "IEEE802_11_RADIO" in xdpml.error(
        "features", data / "formats/tcpdump/ieee802.11_exthdr.pcap"
    )
    assert "NETLINK" in xdpml.error(
        "features", data / "formats/pcapplusplus/microsecs_big_endian.pcap"
    )
