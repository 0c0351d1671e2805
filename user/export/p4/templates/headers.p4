// SPDX-License-Identifier: BSD-2-Clause
#define MAX_VLAN_TAGS 8
#define MAX_EXTENSIONS 8
#define MAX_EXTENSION_BYTES 1400
#define PAYLOAD_BYTES 8

#define READ_PAYLOAD(bytes, p, i) pkt.extract(bytes[i]); p.payload_##i = bytes[i].data;

const bit<16> ETHER_IPV4 = 0x0800;
const bit<16> ETHER_IPV6 = 0x86dd;

const bit<8> PROTO_HOP_BY_HOP = 0;
const bit<8> PROTO_ICMP = 1;
const bit<8> PROTO_TCP = 6;
const bit<8> PROTO_UDP = 17;
const bit<8> PROTO_ROUTING = 43;
const bit<8> PROTO_FRAGMENT = 44;
const bit<8> PROTO_AH = 51;
const bit<8> PROTO_ICMPV6 = 58;
const bit<8> PROTO_DESTINATION = 60;

header vlan_h {
    bit<16> tag;
    bit<16> ether_type;
}

header ipv4_h {
    bit<4> version;
    bit<4> words;
    bit<8> tos;
    bit<16> len;
    bit<16> id;
    bit<1> reserved;
    bit<1> df;
    bit<1> mf;
    bit<13> frag_offset;
    bit<8> ttl;
    bit<8> proto;
    bit<16> checksum;
    bit<32> source;
    bit<32> destination;
}

header ipv6_h {
    bit<4> version;
    bit<8> traffic_class;
    bit<20> flow_label;
    bit<16> payload_len;
    bit<8> next_header;
    bit<8> hop_limit;
    bit<128> source;
    bit<128> destination;
}

// The first bytes of any extension header, named as in a fragment header.
header extension_start_h {
    bit<8> next_header;
    bit<8> len;
    bit<13> frag_offset;
    bit<2> reserved;
    bit<1> mf;
    bit<32> id;
}

header extension_h {
    varbit<(MAX_EXTENSION_BYTES * 8)> data;
}

header options_h {
    varbit<320> data;
}

header tcp_h {
    bit<16> sport;
    bit<16> dport;
    bit<32> sequence;
    bit<32> acknowledged;
    bit<4> words;
    bit<4> reserved;
    bit<8> flags;
    bit<16> window;
    bit<16> checksum;
    bit<16> urgent;
}

header udp_h {
    bit<16> sport;
    bit<16> dport;
    bit<16> len;
    bit<16> checksum;
}

header icmp_h {
    bit<8> icmp_type;
    bit<8> code;
    bit<16> checksum;
    bit<32> rest;
}

header byte_h {
    bit<8> data;
}

{{#tunnels}}
#define MAX_MPLS_LABELS 8
// What may follow the inner packet: Ethernet's padding and trailers.
#define MAX_INNER_PADDING 64

#define READ_OUTER_PAYLOAD(a, b, c, d) \
    READ_PAYLOAD(hdr.payload, meta.packet, a) READ_PAYLOAD(hdr.payload, meta.packet, b) \
    READ_PAYLOAD(hdr.payload, meta.packet, c) READ_PAYLOAD(hdr.payload, meta.packet, d)

const bit<16> ETHER_ARP = 0x0806;
const bit<16> ETHER_BRIDGED = 0x6558;
const bit<16> ETHER_WCCP = 0x883e;
const bit<8> PPP_IPV4 = 0x21;
const bit<8> PPP_IPV6 = 0x57;
const bit<8> PROTO_IPV4 = 4;
const bit<8> PROTO_IPV6 = 41;
const bit<8> PROTO_GRE = 47;
const bit<16> VXLAN_PORT = 4789;
const bit<16> VXLAN_PORT_LINUX = 8472;
const bit<8> VXLAN_HAS_ID = 0x08;

header mpls_h {
    bit<20> label;
    bit<3> traffic_class;
    bit<1> bottom;
    bit<8> ttl;
}

// With the first byte of PPP's protocol.
header pppoe_h {
    bit<16> version_code;
    bit<16> session;
    bit<16> len;
    bit<8> protocol;
}

header word_h {
    bit<32> data;
}

{{/tunnels}}
// The features, as `xdpml features` prints them. One that a packet lacks is 0.
struct packet_t {
{{feature fields}}

    // For the lists. An IPv4 address is mapped, as ::ffff:a.b.c.d.
    bit<128> source;
    bit<128> destination;
    bit<1> has_ports;
    bit<1> is_neighbour_discovery;

    // How far the parser came.
    bit<16> ether_type;
    bit<8> tags;
{{#mpls}}
    // Those that are not the last.
    bit<8> labels;
{{/mpls}}
    bit<1> has_transport;
    bit<1> broken;

    // The IP length, how much of it is headers, and how much of that is IPv6 extensions.
    bit<32> total_bytes;
    bit<32> header_bytes;
    bit<32> extension_bytes;
    bit<8> extensions;
}
