# SPDX-License-Identifier: BSD-2-Clause
"""The features of every public packet agree with tshark's fields."""

# ruff: noqa: SIM905
import collections
import lzma
import os
import subprocess
from decimal import Decimal

from host import require

# Link types with no IP. test_captures.py checks that they are refused.
REFUSED = {"ieee802.11_exthdr.pcap", "microsecs_big_endian.pcap"}
LINKS = set("eth ethertype vlan ieee8021ad sll null raw ppp ppi pcap_pktdata nflog".split())
TUNNELS = {"vxlan", "gre", "mpls", "pppoes"}
EXTENSIONS = ["ipv6.hopopts", "ipv6.routing", "ipv6.fraghdr", "ipv6.dstopts", "ah"]
DISSECTORS = {*LINKS, *EXTENSIONS, "frame", "ip", "ipv6", "tcp", "udp", "icmp", "icmpv6", "data"}
FIELDS = """
    frame.protocols frame.time_epoch
    ip.len ip.hdr_len ip.proto ip.ttl ip.dsfield ip.flags.df ip.flags.mf ip.frag_offset
    ipv6.plen ipv6.nxt ipv6.hlim ipv6.tclass ipv6.fraghdr.offset ipv6.fraghdr.more
    ipv6.hopopts.nxt ipv6.routing.nxt ipv6.fraghdr.nxt ipv6.dstopts.nxt ah.next_header
    ipv6.hopopts.len_oct ipv6.routing.len_oct ipv6.dstopts.len_oct ah.length
    tcp.srcport tcp.dstport tcp.flags tcp.window_size_value tcp.hdr_len tcp.payload
    udp.srcport udp.dstport udp.payload icmp.type icmp.code icmpv6.type icmpv6.code data.data
""".split()
SETTINGS = """
    ip.defragment ipv6.defragment ip.tso_support tcp.analyze_sequence_numbers
    tcp.desegment_tcp_streams tcp.calculate_timestamps udp.calculate_timestamps
""".split()


def run(*words, **options):
    return subprocess.run(words, check=True, capture_output=True, text=True, **options).stdout


def dissect(captures, folder, tunnels=frozenset()):
    """One run of tshark over all the frames, cut short and with few dissectors, to save time."""
    require("tshark")
    parts = [folder / str(index) for index in range(len(captures))]
    for capture, part in zip(captures, parts, strict=True):
        content = capture.read_bytes()
        part.write_bytes(lzma.decompress(content) if capture.suffix == ".xz" else content)
    run("mergecap", "-a", "-s", "256", "-w", folder / "all", *parts)

    protocols = {line.split("\t")[2] for line in run("tshark", "-G", "protocols").splitlines()}
    (folder / "disabled_protos").write_text("\n".join(protocols - DISSECTORS - tunnels) + "\n")
    options = [f"-o{name}:false" for name in SETTINGS] + [f"-e{name}" for name in FIELDS]
    environment = os.environ | {"WIRESHARK_CONFIG_DIR": str(folder)}
    text = run("tshark", "-nr", folder / "all", "-Tfields", *options, env=environment)
    for line in text.splitlines():
        fields = dict(zip(FIELDS, line.split("\t"), strict=True))
        skipped = LINKS | tunnels & {"mpls", "pppoes"}
        layers = [name for name in fields["frame.protocols"].split(":") if name not in skipped]
        if layers and layers[0] in ("ip", "ipv6"):
            yield Dissection(fields, layers)


class Dissection:
    def __init__(self, fields, layers):
        self.fields, self.layers = fields, layers

    def __getitem__(self, name):
        """A field's outermost value."""
        return int(self.fields[name].partition(",")[0] or "0", 0)

    def pop(self, name):
        value = self[name]
        self.fields[name] = self.fields[name].partition(",")[2]
        return value

    def open_tunnel(self):
        """Takes off the outer packet if it holds IP, and says whether it did."""
        for between in [], ["gre"], ["udp", "vxlan"]:
            inner = 1 + len(between)
            holds_ip = self.layers[1 : inner + 1] in ([*between, "ip"], [*between, "ipv6"])
            if holds_ip and "gre:ppp" not in self.fields["frame.protocols"]:
                for name, value in self.fields.items():
                    if name.partition(".")[0] in self.layers[:inner]:
                        self.fields[name] = value.partition(",")[2]
                del self.layers[:inner]
                return True
        return False

    def network(self):
        """The eight ip.* features, and the length of what follows the IP headers."""
        if self.layers[0] == "ip":
            names = "len proto ttl dsfield flags.df flags.mf frag_offset".split()
            return [4, *(self[f"ip.{name}"] for name in names)], self["ip.len"] - self["ip.hdr_len"]

        proto, left, more, offset = self["ipv6.nxt"], self["ipv6.plen"], 0, 0
        for layer in self.layers[1:]:
            if layer not in EXTENSIONS:
                break
            proto = self.pop("ah.next_header" if layer == "ah" else f"{layer}.nxt")
            if layer == "ipv6.fraghdr":
                left, more, offset = left - 8, self[f"{layer}.more"], self[f"{layer}.offset"]
            else:
                left -= (
                    4 * self.pop("ah.length") + 8 if layer == "ah" else self.pop(f"{layer}.len_oct")
                )
        size = min(self["ipv6.plen"] + 40, 65535)
        return [6, size, proto, self["ipv6.hlim"], self["ipv6.tclass"], 1, more, offset], left

    def features(self):
        """All of them, or the first 16 where tshark has no field for the payload's bytes."""
        network, left = self.network()
        proto = None if network[7] else network[2]
        transport, payload = [0] * 7, None
        if proto == 6:
            names = "srcport dstport flags window_size_value hdr_len".split()
            transport[:5] = (self[f"tcp.{name}"] for name in names)
            transport[2] &= 0xFF
            left, payload = left - self["tcp.hdr_len"], self.fields["tcp.payload"]
        elif proto == 17:
            transport[:2] = self["udp.srcport"], self["udp.dstport"]
            left, payload = left - 8, self.fields["udp.payload"]
        elif proto in (1, 58):
            icmp = "icmp" if proto == 1 else "icmpv6"
            transport[5:] = self[f"{icmp}.type"], self[f"{icmp}.code"]
            left -= 8
        elif [name for name in self.layers[1:] if name not in EXTENSIONS] == ["data"]:
            payload = None if "ah" in self.layers else self.fields["data.data"]
        start = [] if payload is None else bytes.fromhex(payload[:16]).ljust(8, b"\0")
        return [*network, *transport, left, *start]


def test_features_agree_with_tshark(xdpml, data, tmp_path):
    captures = sorted(
        path
        for folder in ("attack", "benign", "formats")
        for path in (data / folder).rglob("*cap*")
        if path.is_file() and path.name not in REFUSED
    )
    lines = xdpml("features", "--with", "file,frame,time,malformed", *captures).stdout.splitlines()
    counts, wrong = collections.Counter(), []
    for line, packet in zip(lines[1:], dissect(captures, tmp_path), strict=True):
        file, frame, time, malformed, *cells = line.split(",")
        got, wanted = list(map(int, cells)), packet.features()
        if malformed == "1" and len(packet.layers) == 1:
            # tshark stops in the IP header too.
            wanted = wanted[:2]
        # One file has times before 1970, which tshark takes as unsigned microseconds.
        same_time = (Decimal(time) - Decimal(packet.fields["frame.time_epoch"] or 0)) * 10**6 in (
            0,
            -(2**64),
        )
        if got[: len(wanted)] != wanted or not same_time:
            wrong.append((file, frame, time, packet.fields["frame.time_epoch"], got, wanted))
        counts[{2: "malformed", 16: "all but payload bytes", 24: "all"}[len(wanted)]] += 1

    print(f"features compared in {len(captures)} captures: {dict(counts)}")
    assert not wrong[:5], f"{len(wrong)} packets differ"
    assert counts["all"] > 0.99 * counts.total()


def test_inner_features_agree_with_tshark(xdpml, tunnel_captures, tmp_path):
    inside = "--inside", "vxlan,gre,ipip,mpls,pppoe"
    rows = xdpml.rows("features", *inside, "--with", "file,frame,malformed", *tunnel_captures)
    opened = 0
    for row, packet in zip(rows, dissect(tunnel_captures, tmp_path, TUNNELS), strict=True):
        opened += packet.open_tunnel()
        wanted = [0, *packet.features()]
        assert [int(cell) for cell in list(row.values())[2:]][: len(wanted)] == wanted, row

    print(f"{len(rows)} packets in {len(tunnel_captures)} captures, {opened} in an IP tunnel")
    assert opened > 100
