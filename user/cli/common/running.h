/* SPDX-License-Identifier: BSD-2-Clause */
/* What the commands that change a filter share. */
#pragma once

#include "cli/command.h"
#include "xdp/settings.h"

/* Takes an enum xdp_attach_mode. */
option_parser option_mode;

/* Catches `attach model.bin eth0`, whose own error would be that eth0 is no file. */
int check_interface_first(const struct strings *operands);

/* Reads back what now runs on the interface: its mode and each class's action. */
int report_running(const char *interface, bool json);
/* Call it before a change, and the report will be of that change and of no later command's. */
void running_will_change(void);
