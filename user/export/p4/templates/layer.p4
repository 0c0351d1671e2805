// SPDX-License-Identifier: BSD-2-Clause
{{#headers}}
    vlan_h[MAX_VLAN_TAGS + 1] {{in}}vlans;
{{#mpls}}
    mpls_h[MAX_MPLS_LABELS] {{in}}labels;
{{/mpls}}
{{#pppoe}}
    pppoe_h {{in}}pppoe;
    byte_h {{in}}ppp_end;
{{/pppoe}}
    ipv4_h {{in}}ipv4;
    options_h {{in}}ipv4_options;
    ipv6_h {{in}}ipv6;
    extension_h[MAX_EXTENSIONS] {{in}}extensions;
    tcp_h {{in}}tcp;
    options_h {{in}}tcp_options;
    udp_h {{in}}udp;
    icmp_h {{in}}icmp;
    byte_h[PAYLOAD_BYTES] {{in}}payload;
{{#opens}}
    options_h gre_options;
    word_h wccp;
    ethernet_h inner_ethernet;
{{/opens}}
{{/headers}}
{{#zeros}}
{{feature zeros}}
        {{packet}}.source = 0;
        {{packet}}.destination = 0;
        {{packet}}.has_ports = 0;
        {{packet}}.is_neighbour_discovery = 0;
        {{packet}}.has_transport = 0;
        {{packet}}.broken = 0;
        {{packet}}.ether_type = 0;
        {{packet}}.tags = 0;
{{#mpls}}
        {{packet}}.labels = 0;
{{/mpls}}
{{#inner}}
        meta.tunnel_bytes = 0;
{{/inner}}
        {{packet}}.total_bytes = 0;
        {{packet}}.header_bytes = 0;
        {{packet}}.extension_bytes = 0;
        {{packet}}.extensions = 0;
{{/zeros}}
{{#list}}
    @id({{list action id}}) action set_{{in}}listed(bit<8> reason) {
        {{in}}list_reason = reason;
    }
    @id({{list id}}) table {{in}}listed {
        key = {
            {{packet}}.ip_version : ternary;
            {{packet}}.source : ternary;
            {{packet}}.destination : ternary;
            {{packet}}.ip_proto : ternary;
            {{packet}}.has_ports : ternary;
            {{packet}}.l4_sport : ternary;
            {{packet}}.l4_dport : ternary;
            {{packet}}.is_neighbour_discovery : ternary;
        }
        actions = { set_{{in}}listed; }
        size = {{list size}};
    }
{{/list}}
{{#states}}

    state {{in}}parse_link {
        transition select({{packet}}.ether_type) {
            ETHER_IPV4: {{in}}parse_ipv4;
            ETHER_IPV6: {{in}}parse_ipv6;
            0x8100: {{in}}parse_vlan;
            0x88a8: {{in}}parse_vlan;
            0x9100: {{in}}parse_vlan;
{{#mpls}}
            0x8847: {{in}}parse_mpls;
            0x8848: {{in}}parse_mpls;
{{/mpls}}
{{#pppoe}}
            0x8864: {{in}}parse_pppoe;
{{/pppoe}}
            default: accept;
        }
    }

    state {{in}}parse_vlan {
        pkt.extract(hdr.{{in}}vlans.next);
        {{packet}}.ether_type = hdr.{{in}}vlans.last.ether_type;
        {{packet}}.tags = {{packet}}.tags + 1;
{{#inner}}
        meta.tunnel_bytes = meta.tunnel_bytes + 4;
{{/inner}}
        transition {{in}}parse_link;
    }

{{#mpls}}
    // Nothing names what follows the labels, so go by the IP version, as routers do.
    state {{in}}parse_mpls {
        pkt.extract(hdr.{{in}}labels.next);
        next_byte = pkt.lookahead<bit<8>>();
        {{packet}}.labels = {{packet}}.labels + (bit<8>)~hdr.{{in}}labels.last.bottom;
{{#inner}}
        meta.tunnel_bytes = meta.tunnel_bytes + 4;
{{/inner}}
        transition select(hdr.{{in}}labels.last.bottom, next_byte) {
            (0, _): {{in}}parse_mpls;
            (1, 0x40 &&& 0xf0): {{in}}parse_ipv4;
            (1, 0x60 &&& 0xf0): {{in}}parse_ipv6;
            default: accept;
        }
    }

{{/mpls}}
{{#pppoe}}
    // An odd first byte is the whole protocol, compressed.
    state {{in}}parse_pppoe {
        pkt.extract(hdr.{{in}}pppoe);
        next_byte = pkt.lookahead<bit<8>>();
{{#inner}}
        meta.tunnel_bytes = meta.tunnel_bytes + 7;
{{/inner}}
        transition select(hdr.{{in}}pppoe.protocol) {
            PPP_IPV4: {{in}}parse_ipv4;
            PPP_IPV6: {{in}}parse_ipv6;
            0 &&& 1: {{in}}parse_ppp_end;
            default: accept;
        }
    }

    state {{in}}parse_ppp_end {
        pkt.extract(hdr.{{in}}ppp_end);
{{#inner}}
        meta.tunnel_bytes = meta.tunnel_bytes + 1;
{{/inner}}
        transition select(hdr.{{in}}pppoe.protocol, next_byte) {
            (0, PPP_IPV4): {{in}}parse_ipv4;
            (0, PPP_IPV6): {{in}}parse_ipv6;
            default: accept;
        }
    }

{{/pppoe}}
    state {{in}}parse_ipv4 {
        {{packet}}.ether_type = ETHER_IPV4;
        pkt.extract(hdr.{{in}}ipv4);
        {{packet}}.ip_version = 4;
        {{packet}}.ip_len = hdr.{{in}}ipv4.len;
        {{packet}}.ip_proto = hdr.{{in}}ipv4.proto;
        {{packet}}.ip_ttl = hdr.{{in}}ipv4.ttl;
        {{packet}}.ip_tos = hdr.{{in}}ipv4.tos;
        {{packet}}.ip_df = hdr.{{in}}ipv4.df;
        {{packet}}.ip_mf = hdr.{{in}}ipv4.mf;
        {{packet}}.ip_frag_offset = hdr.{{in}}ipv4.frag_offset;
        {{packet}}.source = 96w0xffff ++ hdr.{{in}}ipv4.source;
        {{packet}}.destination = 96w0xffff ++ hdr.{{in}}ipv4.destination;
        {{packet}}.total_bytes = (bit<32>)hdr.{{in}}ipv4.len;
        {{packet}}.header_bytes = (bit<32>)hdr.{{in}}ipv4.words << 2;
        transition select(hdr.{{in}}ipv4.version, hdr.{{in}}ipv4.words) {
            (4, 5): {{in}}parse_transport;
            (4, 6 &&& 0xe): {{in}}parse_ipv4_options;
            (4, 8 &&& 0x8): {{in}}parse_ipv4_options;
            default: {{in}}malformed;
        }
    }

    state {{in}}parse_ipv4_options {
        pkt.extract(hdr.{{in}}ipv4_options, ((bit<32>)hdr.{{in}}ipv4.words - 5) << 5);
        transition {{in}}parse_transport;
    }

    state {{in}}parse_ipv6 {
        {{packet}}.ether_type = ETHER_IPV6;
        pkt.extract(hdr.{{in}}ipv6);
        {{packet}}.ip_version = 6;
        {{packet}}.ip_len = hdr.{{in}}ipv6.payload_len |+| 40;
        {{packet}}.ip_proto = hdr.{{in}}ipv6.next_header;
        {{packet}}.ip_ttl = hdr.{{in}}ipv6.hop_limit;
        {{packet}}.ip_tos = hdr.{{in}}ipv6.traffic_class;
        {{packet}}.ip_df = 1;
        {{packet}}.source = hdr.{{in}}ipv6.source;
        {{packet}}.destination = hdr.{{in}}ipv6.destination;
        {{packet}}.total_bytes = (bit<32>)hdr.{{in}}ipv6.payload_len + 40;
        {{packet}}.header_bytes = 40;
        transition select(hdr.{{in}}ipv6.version) {
            6: {{in}}parse_ipv6_next;
            default: {{in}}malformed;
        }
    }

    // Each extension header fills a place in the stack, which bounds the chain.
    state {{in}}parse_ipv6_next {
        transition select({{packet}}.ip_frag_offset, {{packet}}.ip_proto) {
            (0, PROTO_HOP_BY_HOP): {{in}}measure_extension;
            (0, PROTO_ROUTING): {{in}}measure_extension;
            (0, PROTO_DESTINATION): {{in}}measure_extension;
            (0, PROTO_AH): {{in}}measure_authentication;
            (0, PROTO_FRAGMENT): {{in}}measure_fragment;
            default: {{in}}parse_transport;
        }
    }

    state {{in}}measure_extension {
        extension = pkt.lookahead<extension_start_h>();
        extension_len = ((bit<32>)extension.len << 3) + 8;
        transition {{in}}parse_extension;
    }

    state {{in}}measure_authentication {
        extension = pkt.lookahead<extension_start_h>();
        extension_len = ((bit<32>)extension.len << 2) + 8;
        transition {{in}}parse_extension;
    }

    state {{in}}measure_fragment {
        extension = pkt.lookahead<extension_start_h>();
        extension_len = 8;
        {{packet}}.ip_frag_offset = extension.frag_offset;
        {{packet}}.ip_mf = {{packet}}.ip_mf | extension.mf;
        transition {{in}}parse_extension;
    }

    state {{in}}parse_extension {
        {{packet}}.ip_proto = extension.next_header;
        {{packet}}.header_bytes = {{packet}}.header_bytes + extension_len;
        {{packet}}.extension_bytes = {{packet}}.extension_bytes + extension_len;
        {{packet}}.extensions = {{packet}}.extensions + 1;
        pkt.extract(hdr.{{in}}extensions.next, extension_len << 3);
        transition {{in}}parse_ipv6_next;
    }

    state {{in}}parse_transport {
        transition select({{packet}}.ip_frag_offset, {{packet}}.ip_proto) {
            (0, PROTO_TCP): {{in}}parse_tcp;
            (0, PROTO_UDP): {{in}}parse_udp;
            (0, PROTO_ICMP): {{in}}parse_icmp;
            (0, PROTO_ICMPV6): {{in}}parse_icmp;
            default: {{after headers}};
        }
    }

    state {{in}}parse_tcp {
        pkt.extract(hdr.{{in}}tcp);
        {{packet}}.has_transport = 1;
        {{packet}}.l4_sport = hdr.{{in}}tcp.sport;
        {{packet}}.l4_dport = hdr.{{in}}tcp.dport;
        {{packet}}.has_ports = 1;
        {{packet}}.tcp_flags = hdr.{{in}}tcp.flags;
        {{packet}}.tcp_window = hdr.{{in}}tcp.window;
        {{packet}}.tcp_hdr_len = (bit<6>)hdr.{{in}}tcp.words << 2;
        {{packet}}.header_bytes = {{packet}}.header_bytes + ((bit<32>)hdr.{{in}}tcp.words << 2);
        transition select(hdr.{{in}}tcp.words) {
            5: {{after headers}};
            6 &&& 0xe: {{in}}parse_tcp_options;
            8 &&& 0x8: {{in}}parse_tcp_options;
            default: {{in}}malformed;
        }
    }

    state {{in}}parse_tcp_options {
        pkt.extract(hdr.{{in}}tcp_options, ((bit<32>)hdr.{{in}}tcp.words - 5) << 5);
        transition {{after headers}};
    }

    state {{in}}parse_udp {
        pkt.extract(hdr.{{in}}udp);
        {{packet}}.has_transport = 1;
        {{packet}}.l4_sport = hdr.{{in}}udp.sport;
        {{packet}}.l4_dport = hdr.{{in}}udp.dport;
        {{packet}}.has_ports = 1;
        {{packet}}.header_bytes = {{packet}}.header_bytes + 8;
        transition {{after headers}};
    }

    state {{in}}parse_icmp {
        pkt.extract(hdr.{{in}}icmp);
        {{packet}}.has_transport = 1;
        {{packet}}.icmp_type = hdr.{{in}}icmp.icmp_type;
        {{packet}}.icmp_code = hdr.{{in}}icmp.code;
        {{packet}}.header_bytes = {{packet}}.header_bytes + 8;
        transition {{after headers}};
    }

    state {{in}}malformed {
        {{packet}}.broken = 1;
        transition accept;
    }

    // Takes as many of these bytes as the frame has.
    state {{in}}parse_payload {
        READ_PAYLOAD(hdr.{{in}}payload, {{packet}}, 0)
        READ_PAYLOAD(hdr.{{in}}payload, {{packet}}, 1)
        READ_PAYLOAD(hdr.{{in}}payload, {{packet}}, 2)
        READ_PAYLOAD(hdr.{{in}}payload, {{packet}}, 3)
        READ_PAYLOAD(hdr.{{in}}payload, {{packet}}, 4)
        READ_PAYLOAD(hdr.{{in}}payload, {{packet}}, 5)
        READ_PAYLOAD(hdr.{{in}}payload, {{packet}}, 6)
        READ_PAYLOAD(hdr.{{in}}payload, {{packet}}, 7)
        transition accept;
    }
{{/states}}
