// SPDX-License-Identifier: BSD-2-Clause
// Bytes past the IP length are the link's padding.
#define DROP_PADDING(i) if (p.payload_len <= i) { p.payload_##i = 0; }

// Finishes the features, and gives UNDECIDED for a packet that parsed.
control Finish(inout packet_t p, out bit<8> reason) {
    apply {
        // Whether the last header that was read names another that must be read.
        bool unfinished = p.ip_frag_offset == 0 && p.has_transport == 0 &&
            (p.ip_proto == PROTO_TCP || p.ip_proto == PROTO_UDP || p.ip_proto == PROTO_ICMP ||
             p.ip_proto == PROTO_ICMPV6 ||
             (p.ip_version == 6 && (p.ip_proto == PROTO_HOP_BY_HOP || p.ip_proto == PROTO_ROUTING ||
                                    p.ip_proto == PROTO_FRAGMENT || p.ip_proto == PROTO_AH ||
                                    p.ip_proto == PROTO_DESTINATION)));

        // Linux strips any number of priority tags, so more must not hide a packet.
        if (p.tags > MAX_VLAN_TAGS) {
            reason = REASON_MALFORMED;
{{#mpls}}
        } else if (p.labels == MAX_MPLS_LABELS) {
            reason = REASON_MALFORMED;
{{/mpls}}
        } else if (p.ether_type != ETHER_IPV4 && p.ether_type != ETHER_IPV6) {
            reason = REASON_NOT_IP;
        } else if (p.ip_version == 0 || p.broken == 1 || unfinished ||
                   p.header_bytes > p.total_bytes || p.extensions > MAX_EXTENSIONS ||
                   p.extension_bytes > MAX_EXTENSION_BYTES) {
            reason = REASON_MALFORMED;
        } else {
            reason = UNDECIDED;
        }

        if (p.ip_version == 6 && p.ip_proto == PROTO_ICMPV6 && p.ip_ttl == 255 &&
            p.icmp_type >= 133 && p.icmp_type <= 137) {
            p.is_neighbour_discovery = 1;
        }
        p.payload_len = (bit<16>)(p.total_bytes - p.header_bytes);
        DROP_PADDING(0) DROP_PADDING(1) DROP_PADDING(2) DROP_PADDING(3)
        DROP_PADDING(4) DROP_PADDING(5) DROP_PADDING(6) DROP_PADDING(7)
    }
}

{{#opens}}
{{unwrap}}

{{/opens}}
// Settles the packets that the model has no say in.
control Screen(inout metadata_t meta) {
    Finish() finish;
{{#opens}}
    Unwrap() unwrap;
    bit<8> inner_list_reason = UNDECIDED;
{{/opens}}
    @id(0x14000004) METER(upkeep_meter, {{upkeep kinds}});
    bit<16> upkeep_kind = 0;
    bit<8> list_reason = UNDECIDED;

    // The allow list's entries beat the deny list's. Only one aimed at the link stops neighbour discovery.
{{lists}}

    // What keeps a link and its addresses working passes, up to a generous rate for each kind.
    action set_upkeep(bit<16> kind) {
        upkeep_kind = kind;
    }
    table upkeep {
        key = {
            meta.packet.ip_version : ternary;
            meta.packet.ip_proto : exact;
            meta.packet.ip_ttl : ternary;
            meta.packet.icmp_type : ternary;
            meta.packet.icmp_code : ternary;
            meta.packet.l4_sport : ternary;
            meta.packet.l4_dport : ternary;
        }
        actions = { set_upkeep; }
        const entries = {
            // Neighbour discovery: types 133 to 137
            (6, PROTO_ICMPV6, 255, 133, _, _, _) : set_upkeep(0);
            (6, PROTO_ICMPV6, 255, 134 &&& 0xfe, _, _, _) : set_upkeep(0);
            (6, PROTO_ICMPV6, 255, 136 &&& 0xfe, _, _, _) : set_upkeep(0);
            // MLD: types 130 to 132, and 143
            (6, PROTO_ICMPV6, 1, 130 &&& 0xfe, _, _, _) : set_upkeep(1);
            (6, PROTO_ICMPV6, 1, 132, _, _, _) : set_upkeep(1);
            (6, PROTO_ICMPV6, 1, 143, _, _, _) : set_upkeep(1);
            // DHCP and DHCPv6
            (_, PROTO_UDP, _, _, _, 67, 67) : set_upkeep(2);
            (_, PROTO_UDP, _, _, _, 67, 68) : set_upkeep(2);
            (_, PROTO_UDP, _, _, _, 68, 67) : set_upkeep(2);
            (_, PROTO_UDP, _, _, _, 68, 68) : set_upkeep(2);
            (6, PROTO_UDP, _, _, _, _, 546 &&& 0xfffe) : set_upkeep(2);
            // Path MTU
            (_, PROTO_ICMP, _, 3, 4, _, _) : set_upkeep(3);
            (6, PROTO_ICMPV6, _, 2, _, _, _) : set_upkeep(3);
        }
    }

    apply {
        finish.apply(meta.packet, meta.reason);
{{#opens}}

        bool opened;
        bool keeps_tunnel;
        unwrap.apply(meta, opened, keeps_tunnel);
{{/opens}}
        if (meta.reason == UNDECIDED) {
            listed.apply();
            meta.reason = list_reason;
{{#opens}}
            // Either header can deny a packet, and it takes both to allow one.
            if (opened) {
                inner_listed.apply();
                if (list_reason != REASON_DENIED && inner_list_reason != REASON_ALLOWED) {
                    meta.reason = inner_list_reason;
                }
                meta.packet = meta.inner;
            }
{{/opens}}
        }
        if (meta.reason == UNDECIDED) {
            bool is_upkeep = upkeep.apply().hit;
{{#opens}}
            if (keeps_tunnel) {
                is_upkeep = true;
                upkeep_kind = 0;
            }
            // Anyone can write an inner header, so its claims must not use up the link's rates.
            if ((opened || keeps_tunnel) && list_reason != REASON_ALLOWED) {
                upkeep_kind = 4;
            }
{{/opens}}
            if (is_upkeep) {
                color_t color;
                METER_COLOR(upkeep_meter, upkeep_kind, color);
                if (color != RED) {
                    meta.reason = REASON_UPKEEP;
                }
            }
        }
    }
}
