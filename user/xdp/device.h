/* SPDX-License-Identifier: BSD-2-Clause */
/* A network interface, and what to tell someone whose interface will not take XDP. */
#pragma once

#include <net/if.h>
#include <stdbool.h>

struct device {
	char name[IF_NAMESIZE];
	int index;
	/* "bond", "vlan", "veth" and so on; empty for hardware. */
	char kind[32];
	unsigned int mtu;
	bool is_ethernet;
	unsigned char mac[6];
	/* Up, and with a carrier. */
	bool is_running;
	/* The indexes of the device that it is stacked on, and of its bond or bridge; or 0. */
	int parent, master;
	/* The parent is in another network namespace. */
	bool parent_elsewhere;
};

int device_find(const char *name, struct device *device);
/* Sets only errno. */
int device_get(int index, struct device *device);
/* Whether `upper` is `lower`, or gets frames from it through bonds, bridges or VLANs. */
bool device_carries(int lower, int upper);

/* Sets the error for a refused attach: the kernel's words, and the way out. */
int device_fail_to_attach(const struct device *device, int error);
void device_warn_of_generic_mode(const struct device *device);
