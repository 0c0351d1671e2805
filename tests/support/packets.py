# SPDX-License-Identifier: BSD-2-Clause
"""Builds frames, outermost first, as ethernet(ipv4(UDP, udp(b"hi"))), and writes captures."""

import struct
from socket import AF_INET, AF_INET6, inet_pton

ICMP, TCP, UDP, GRE, ICMPV6 = 1, 6, 17, 47, 58
FIN, SYN, RST, PSH, ACK = 1, 2, 4, 8, 16


def checksum(data):
    total = sum(struct.unpack(f"!{(len(data) + 1) // 2}H", data + bytes(len(data) % 2)))
    return struct.pack("!H", 0xFFFF - (total % 0xFFFF or 0xFFFF))


def udp(payload=b"", sport=40000, dport=53):
    return struct.pack("!HHHH", sport, dport, 8 + len(payload), 0) + payload


def tcp(payload=b"", sport=40000, dport=80, flags=ACK, window=64240, options=b""):
    offset = (20 + len(options)) // 4 << 4
    header = struct.pack("!HHIIBBHHH", sport, dport, 1, 1, offset, flags, window, 0, 0)
    return header + options + payload


def ipv4(proto, payload, src="192.0.2.1", dst="192.0.2.2", ttl=64, tos=0, fragment=0, options=b""):
    """`fragment` is the 16 bits of flags and offset."""
    size = 20 + len(options)
    start = struct.pack(
        "!BBHHHBB", 64 + size // 4, tos, size + len(payload), 1, fragment, ttl, proto
    )
    rest = inet_pton(AF_INET, src) + inet_pton(AF_INET, dst) + options
    return start + checksum(start + rest) + rest + payload


def ipv6(proto, payload, src="2001:db8::1", dst="2001:db8::2", ttl=64, tos=0):
    start = struct.pack("!IHBB", 6 << 28 | tos << 20, len(payload), proto, ttl)
    return start + inet_pton(AF_INET6, src) + inet_pton(AF_INET6, dst) + payload


def ethernet(packet, vlans=(), ethertype=None):
    ethertype = ethertype or (0x86DD if packet[0] >> 4 == 6 else 0x0800)
    tags = b"".join(struct.pack("!HH", 0x8100, vlan) for vlan in vlans)
    return bytes.fromhex("020000000002 020000000001") + tags + struct.pack("!H", ethertype) + packet


def nflog(family, packet):
    prefix = struct.pack("<HH5sxxx", 9, 10, b"drop")
    return bytes([family, 0, 0, 0]) + prefix + struct.pack("<HH", len(packet) + 4, 9) + packet


ENDS = {"src": "198.51.100.1", "dst": "198.51.100.2"}
# Each gives the frame of an IP packet inside that tunnel.
WRAPPERS = {
    "vxlan": lambda ip: ethernet(
        ipv4(UDP, udp(b"\x08" + bytes(7) + ethernet(ip), dport=4789), **ENDS)
    ),
    "gre": lambda ip: ethernet(ipv6(GRE, struct.pack("!HHI", 0x2000, 0x0800, 7) + ip)),
    "ipip": lambda ip: ethernet(ipv4(4, ip, **ENDS)),
    "mpls": lambda ip: ethernet(struct.pack("!I", 0x64140) + ip, ethertype=0x8847),
    "pppoe": lambda ip: ethernet(
        struct.pack("!HHHH", 0x1100, 1, len(ip) + 2, 0x21) + ip, ethertype=0x8864
    ),
}


def write_pcap(path, frames, link_type=1, gap_us=1000, times_us=None):
    with open(path, "wb") as file:
        file.write(struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 262144, link_type))
        for index, frame in enumerate(frames):
            elapsed = times_us[index] if times_us else index * gap_us
            seconds, microseconds = divmod(1_700_000_000_000_000 + elapsed, 1_000_000)
            file.write(struct.pack("<IIII", seconds, microseconds, len(frame), len(frame)) + frame)
    return path
