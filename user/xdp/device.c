// SPDX-License-Identifier: BSD-2-Clause
#include "xdp/device.h"

#include <errno.h>
#include <net/ethernet.h>
#include <net/if_arp.h>
#include <stdio.h>
#include <string.h>

#include "base/distinct.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "xdp/kernel.h"
#include "xdp/netlink.h"

static int read_kind(const struct nlattr *attribute, void *data)
{
	struct device *device = data;

	if (mnl_attr_get_type(attribute) == IFLA_INFO_KIND)
		snprintf(device->kind, sizeof(device->kind), "%s", mnl_attr_get_str(attribute));
	return MNL_CB_OK;
}

static int read_attribute(const struct nlattr *attribute, void *data)
{
	struct device *device = data;

	switch (mnl_attr_get_type(attribute)) {
	case IFLA_IFNAME:
		snprintf(device->name, sizeof(device->name), "%s", mnl_attr_get_str(attribute));
		break;
	case IFLA_ADDRESS:
		if (mnl_attr_get_payload_len(attribute) == sizeof(device->mac))
			memcpy(device->mac, mnl_attr_get_payload(attribute), sizeof(device->mac));
		break;
	case IFLA_MTU:
		device->mtu = mnl_attr_get_u32(attribute);
		break;
	case IFLA_LINK:
		device->parent = (int)mnl_attr_get_u32(attribute);
		break;
	case IFLA_LINK_NETNSID:
		device->parent_elsewhere = true;
		break;
	case IFLA_MASTER:
		device->master = (int)mnl_attr_get_u32(attribute);
		break;
	case IFLA_LINKINFO:
		return mnl_attr_parse_nested(attribute, read_kind, device);
	default:
		break;
	}
	return MNL_CB_OK;
}

static int read_link(const struct nlmsghdr *message, void *data)
{
	const struct ifinfomsg *link = mnl_nlmsg_get_payload(message);
	struct device *device = data;

	device->index = link->ifi_index;
	device->is_running = link->ifi_flags & IFF_RUNNING;
	device->is_ethernet = link->ifi_type == ARPHRD_ETHER || link->ifi_type == ARPHRD_LOOPBACK;
	return mnl_attr_parse(message, sizeof(*link), read_attribute, device);
}

/* By netlink, because /sys may belong to another network namespace. */
int device_get(int index, struct device *device)
{
	union netlink_request request;
	struct ifinfomsg *link = netlink_begin(&request, RTM_GETLINK, sizeof(*link));
	struct device found = {};

	link->ifi_index = index;
	if (netlink_ask(&request, read_link, &found))
		return -1;
	*device = found;
	return 0;
}

int device_find(const char *name, struct device *device)
{
	int index = (int)if_nametoindex(name);

	if (!index)
		return fail("%s: no such interface; `ip link` lists them", name);
	return device_get(index, device) ? fail("%s: %m", name) : 0;
}

/* Allocated. The last has the index 0. */
static struct device *all_devices(void)
{
	struct if_nameindex *all = if_nameindex();
	struct device *devices = NULL, device;
	size_t count = 0;

	for (const struct if_nameindex *one = all; one && one->if_index; one++)
		if (!device_get((int)one->if_index, &device))
			*append(devices, count) = device;
	if (all)
		if_freenameindex(all);
	*append(devices, count) = (struct device){};
	return devices;
}

static char *bond_members(const struct device *bond)
{
	scoped(strings_free) struct strings names = {};
	autofree struct device *all = all_devices();

	for (const struct device *member = all; member->index; member++)
		if (member->master == bond->index)
			strings_add(&names, member->name);
	return strings_join(&names, ", ");
}

/* A veth's "parent" is only its peer. */
static bool is_stacked(const struct device *device)
{
	return device->parent && !device->parent_elsewhere && device->parent != device->index &&
	       strcmp(device->kind, "veth") != 0;
}

static bool find_parent(const struct device *device, struct device *parent)
{
	return is_stacked(device) && !device_get(device->parent, parent);
}

bool device_carries(int lower, int upper)
{
	scoped(distinct_free) struct distinct above = { .n_words = 1 };
	autofree struct device *all = all_devices();

	distinct_add(&above, &(uint64_t){ lower });
	for (size_t i = 0; i < above.count; i++) {
		int index = (int)*(const uint64_t *)distinct_at(&above, i);

		if (index == upper)
			return true;
		for (const struct device *device = all; device->index; device++) {
			if (device->index == index && device->master)
				distinct_add(&above, &(uint64_t){ device->master });
			if (device->parent == index && is_stacked(device))
				distinct_add(&above, &(uint64_t){ device->index });
		}
	}
	return false;
}

static char *way_out(const struct device *device, int error)
{
	const char *complaint = kernel_complaint() ?: "";
	struct device other;

	if (error == EEXIST && device->master && !device_get(device->master, &other))
		return xasprintf("it is part of %s: attach to %s instead", other.name, other.name);
	if (find_parent(device, &other))
		return xasprintf("attach to %s instead, which carries its traffic", other.name);
	if (!strcmp(device->kind, "bridge"))
		return xstrdup("attach to each of the bridge's ports instead");
	if (!strcmp(device->kind, "veth") && strstr(complaint, "queues"))
		return xstrdup(
			"give it as many receive queues as its peer has for sending, or use --mode generic (slower)");
	if (device->mtu > ETHERMTU || strstr(complaint, "MTU"))
		return xasprintf("the MTU is %u: lower it, or use --mode generic (slower)",
				 device->mtu);
	if (!strcmp(device->kind, "bond")) {
		autofree char *members = bond_members(device);

		return xasprintf("attach to each of its members instead: %s", members);
	}
	if (strstr(complaint, "LRO") || strstr(complaint, "GRO"))
		return xasprintf(
			"try `ethtool -K %s lro off rx-gro-hw off`, or --mode generic (slower)",
			device->name);
	if (strcasestr(complaint, "queue") || strcasestr(complaint, "ring") ||
	    strcasestr(complaint, "channel"))
		return xasprintf(
			"leave queues free with `ethtool -L %s combined N`, or use --mode generic (slower)",
			device->name);
	return xstrdup(
		"the driver may say more in dmesg; --mode generic (slower) works with any driver");
}

int device_fail_to_attach(const struct device *device, int error)
{
	autofree char *remedy = way_out(device, error);

	return fail("the kernel refused XDP: %s\n%s", kernel_complaint() ?: strerror(error),
		    remedy);
}

void device_warn_of_generic_mode(const struct device *device)
{
	struct device parent;

	if (find_parent(device, &parent))
		warning("%s has no native XDP, and generic mode is several times slower\n"
			"attach to %s instead, which carries its traffic",
			device->name, parent.name);
	else
		warning("%s has no native XDP, and generic mode is several times slower",
			device->name);
}
