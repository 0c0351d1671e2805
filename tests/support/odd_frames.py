# SPDX-License-Identifier: BSD-2-Clause
"""Random frames for comparing parsers: up to and past every bound, and often damaged."""

import struct

from packets import GRE, ICMP, ICMPV6, TCP, UDP, ethernet, ipv4, ipv6, tcp, udp

ETHER_BRIDGED, ETHER_WCCP = 0x6558, 0x883E


def odd_ip(chance, proto, body):
    if chance.random() < 0.5:
        options = bytes(4 * chance.choice([0, 0, 1, 2, 3, 10]))
        fragment = chance.choice([0, 0, 0x4000, 0x2000, 0x20B9, 1])
        return ipv4(proto, body, tos=chance.randrange(256), fragment=fragment, options=options)
    for _ in range(chance.choice([0, 0, 1, 1, 2, 3, 8, 9])):
        kind = chance.choice([0, 43, 44, 51, 60])
        words = chance.choice([0] * 20 + [1, 2, 173, 174, 175])
        size = {44: 0, 51: 4}.get(kind, 8) * words
        offset = chance.choice([0, 0, 0, 1, 0x5C8])
        body, proto = struct.pack("!BBHI", proto, words, offset, 7) + bytes(size) + body, kind
    return ipv6(proto, body, tos=chance.randrange(256))


def odd_packet(chance):
    proto = chance.choice([TCP, TCP, UDP, UDP, ICMP, ICMPV6, GRE])
    body = chance.randbytes(chance.choice([0, 1, 5, 8, 9, 40]))
    if proto == TCP:
        options = chance.randbytes(4 * chance.choice([0, 0, 1, 2, 3, 10]))
        body = tcp(body, flags=chance.randrange(256), options=options)
    elif proto != GRE:
        body = chance.randbytes(8) + body
    return odd_ip(chance, proto, body)


def damaged(chance, frame, reach):
    frame = bytearray(frame + b"\xee" * chance.choice([0, 0, 6]))
    if chance.random() < 0.3:
        frame[chance.randrange(12, min(len(frame), reach))] = chance.randrange(256)
    return bytes(frame[: chance.randrange(14, len(frame))] if chance.random() < 0.15 else frame)


def odd_vlans(chance):
    return range(chance.choice([0] * 8 + [1, 2, 8, 9]))


def odd_frame(chance):
    return damaged(chance, ethernet(odd_packet(chance), odd_vlans(chance)), 70)


def odd_link(chance, packet):
    """A frame that may have MPLS labels or PPPoE before the packet, or say that it is ARP."""
    ethertype = chance.choice([None] * 6 + [0x8847, 0x8848, 0x8864, 0x8864, 0x0806])
    if ethertype == 0x8864:
        protocol = b"\x57" if packet[0] >> 4 == 6 else b"\x21"
        protocol = chance.choice([protocol, b"\0" + protocol, b"\0" + protocol, b"\xc0\x21"])
        packet = struct.pack("!HHH", 0x1100, 1, len(packet) + 2) + protocol + packet
    elif ethertype in (0x8847, 0x8848):
        packet = b"\0\6\x40\x40" * chance.choice([0, 0, 1, 7, 8]) + b"\0\6\x41\x40" + packet
    return ethernet(packet, odd_vlans(chance), ethertype)


def odd_tunnel(chance, packet):
    """The protocol and the bytes of a tunnel around the packet."""
    frame, kind = odd_link(chance, packet), chance.choice(["vxlan", "gre", "gre", "ipip"])
    if kind == "ipip":
        return 41 if packet[0] >> 4 == 6 else 4, packet
    if kind == "vxlan":
        header = bytes([chance.choice([8] * 9 + [0])]) + chance.randbytes(7)
        return UDP, udp(header + frame, dport=chance.choice([4789, 8472]))
    flags = chance.choice([0] * 5 + [0x1000, 0x2000, 0x3000, 0x8000, 0xB000, 0x4000, 1])
    wccp = struct.pack("!H", ETHER_WCCP) + bytes(chance.choice([0, 4])) + packet
    bridged = struct.pack("!H", ETHER_BRIDGED) + frame
    rest = chance.choice([frame[12:]] * 4 + [bridged, wccp, bytes(2)])
    options = chance.randbytes(4 * (flags & 0xB000).bit_count())
    return GRE, struct.pack("!H", flags) + rest[:2] + options + rest[2:]


def odd_tunnel_frame(chance):
    proto, body = odd_tunnel(chance, odd_packet(chance))
    body += bytes(chance.choice([0] * 12 + [64, 65]))
    # Tunnel headers that the packet, or else the frame, ends in the middle of.
    kept = chance.randrange(48) if chance.random() < 0.3 else len(body)
    if chance.random() < 0.5:
        body = body[:kept]
    plain = ipv4(proto, body, fragment=chance.choice([0, 0x2000]))
    frame = odd_link(chance, chance.choice([plain, odd_ip(chance, proto, body)]))
    return damaged(chance, frame[: len(frame) - len(body[kept:])], 110)
