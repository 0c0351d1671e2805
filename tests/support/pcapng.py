# SPDX-License-Identifier: BSD-2-Clause
import struct


class Section:
    """Writes pcapng in one byte order."""

    def __init__(self, order="<"):
        self.order, self.bytes = order, b""
        self.block(0x0A0D0D0A, "IHHq", 0x1A2B3C4D, 1, 0, -1)

    def block(self, kind, layout, *fields, tail=b""):
        body = struct.pack(self.order + layout, *fields) + tail + bytes(-len(tail) % 4)
        size = struct.pack(self.order + "I", len(body) + 12)
        self.bytes += struct.pack(self.order + "I", kind) + size + body + size
        return self

    def interface(self, link_type=1, snap=0, resolution=6, offset=0):
        return self.block(1, "HxxIHHBxxxHHq4x", link_type, snap, 9, 1, resolution, 14, 8, offset)

    def packet(self, frame, interface=0, ticks=0):
        times = divmod(ticks, 1 << 32)
        return self.block(6, "5I", interface, *times, len(frame), len(frame), tail=frame)
