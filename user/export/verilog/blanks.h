/* SPDX-License-Identifier: BSD-2-Clause */
/* What the templates of the core and of the filter share. */
#pragma once

#include "export/template.h"
#include "export/verilog/core.h"

EMBED_TEXT(load_ports_template, "user/export/verilog/templates/load_ports.v");

/* clang-format off */
#define CORE_BLANKS(core)                                  \
	{ "latency", decimal((core)->latency) },           \
	{ "input_top", decimal((core)->input_bits - 1) },  \
	{ "reloadable", .shown = (core)->circuit.sizes },  \
	{ "load_ports", .template = load_ports_template }
/* clang-format on */
