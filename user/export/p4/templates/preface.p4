// SPDX-License-Identifier: BSD-2-Clause
// Written by xdpml for the {{architecture}} architecture. Load its entries too.
{{#split}}
// This is switch {{device}} of {{devices}} in a path.
{{/split}}
//
// The switch is a bump in the wire. Frames from port OUTSIDE go through control Filter and on to
// port INSIDE. Frames from any other port go to OUTSIDE untouched.
//
{{classes}}

#include <core.p4>
