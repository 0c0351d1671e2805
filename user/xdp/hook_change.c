// SPDX-License-Identifier: BSD-2-Clause
/* Puts a program on the hook and takes it off, with libxdp's dispatcher and without. */
#include <errno.h>
#include <linux/if_link.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "xdp/filter.h"
#include "xdp/pins.h"
#include "xdp/splice.h"

DEFINE_CLEANUP(struct xdp_program *, xdp_program__close)

/*
 * libxdp unlinks the old dispatcher's programs as soon as the new one is attached, but a driver
 * may run the old one to the end of its poll. Holding the links until then closes that gap.
 */
struct held_links {
	int fds[MAX_HOOK_PROGRAMS];
	uint32_t count;
};

static struct held_links links_hold(const struct hook *hook)
{
	struct held_links held = { .count = hook->n_links };

	for (uint32_t i = 0; i < held.count; i++)
		held.fds[i] = bpf_link_get_fd_by_id(hook->links[i]);
	return held;
}

static void links_release(struct held_links *held)
{
	if (held->count)
		kernel_wait_for_packets();
	while (held->count)
		close_descriptor(&held->fds[--held->count]);
}

static int fail_for_neighbours(const struct hook *hook)
{
	if (hook->dispatcher)
		return fail(
			"other programs share the hook, and libxdp's pins for them are not here\n"
			"mount the bpffs that has them at " BPFFS);
	return fail("the XDP program \"%s\" (id %u) has the hook to itself\n"
		    "remove it, or load it with libxdp (xdp-loader) so that it can share",
		    hook->name, hook->id);
}

/* Atomically, and only if the hook still has what we saw. -1 takes that off. */
static int replace_directly(const struct hook *hook, int new_fd)
{
	autoclose int old_fd = bpf_prog_get_fd_by_id(hook->id);
	LIBBPF_OPTS(bpf_xdp_attach_opts, options, .old_prog_fd = old_fd);
	uint32_t mode = hook->mode == XDP_MODE_NATIVE ? XDP_FLAGS_DRV_MODE : XDP_FLAGS_SKB_MODE;

	if (old_fd < 0)
		return fail("someone else changed the hook meanwhile; try again");
	if (bpf_xdp_attach(hook->device.index, new_fd, XDP_FLAGS_REPLACE | mode, &options))
		return device_fail_to_attach(&hook->device, errno);
	return 0;
}

static uint32_t shared_map_id(const struct bpf_object *object)
{
	struct bpf_map_info info = {};

	kernel_info(bpf_object__find_map_fd_by_name(object, filter_map_names[MAP_SHARED_STATE]),
		    &info, sizeof(info));
	return info.id;
}

static int add_through_libxdp(struct hook *hook, struct bpf_object *object,
			      enum xdp_attach_mode mode)
{
	scoped(pins_end_change) char *note = pins_begin_change(hook, 0, shared_map_id(object));
	scoped(links_release) struct held_links held = links_hold(hook);
	DECLARE_LIBXDP_OPTS(xdp_program_opts, options, .obj = object, .prog_name = FILTER_PROGRAM);
	struct xdp_program *created = xdp_program__create(&options);

	if (libxdp_get_error(created))
		return fail("libxdp: %m");

	scoped(xdp_program__closep) struct xdp_program *program = created;

	errno = -xdp_program__attach(program, hook->device.index, mode, 0);
	if (!errno)
		return 0;
	if (errno == E2BIG && hook->n_links == MAX_HOOK_PROGRAMS)
		return fail("the hook has %d programs, which is all that libxdp allows",
			    MAX_HOOK_PROGRAMS);
	if (errno == EBUSY && hook->dispatcher && xdp_program__fd(program) < 0)
		return fail("an older libxdp made the dispatcher, and this one will not add to it\n"
			    "clear the hook with `xdp-loader unload %s --all`, and attach again",
			    hook->device.name);
	return xdp_program__fd(program) < 0 ? fail_to_load() :
					      device_fail_to_attach(&hook->device, errno);
}

/*
 * libxdp cannot replace, so the new program joins muted, and then one store moves the muting to
 * the old one. libxdp sorts a loaded program first, so a packet meets the old before the new:
 * whenever the store lands, one of the two judges it.
 */
static int swap_through_libxdp(struct hook *hook, struct bpf_object *object, struct shared *shared,
			       uint32_t generation)
{
	uint32_t old_id = hook->filters[0];

	__atomic_store_n(&shared->muted_generation, generation, __ATOMIC_SEQ_CST);
	if (add_through_libxdp(hook, object, hook->mode))
		return -1;
	__atomic_store_n(&shared->muted_generation, generation - 1, __ATOMIC_SEQ_CST);
	if (hook_refresh(hook) || hook_remove(hook, old_id))
		warning("%s: the old program is idle but still loaded: %s", hook->device.name,
			error_message());
	return 0;
}

static int install(struct hook *hook, struct bpf_object *object, enum xdp_attach_mode mode,
		   struct shared *shared, uint32_t generation)
{
	if (!hook->id)
		return add_through_libxdp(hook, object, mode);
	if (mode != XDP_MODE_UNSPEC && mode != hook->mode)
		return fail("XDP is attached in %s mode, which cannot change without a gap\n"
			    "detach first, or leave out --mode",
			    mode_name(hook->mode));
	if (pins_are_here(hook) && hook->n_filters)
		return swap_through_libxdp(hook, object, shared, generation);
	if (pins_are_here(hook))
		return add_through_libxdp(hook, object, hook->mode);
	if (hook->n_neighbours)
		return fail_for_neighbours(hook);
	if (bpf_object__load(object))
		return fail_to_load();
	/* A swap that failed or was killed may have left this generation muted. */
	__atomic_store_n(&shared->muted_generation, 0, __ATOMIC_SEQ_CST);
	return replace_directly(hook, bpf_program__fd(bpf_object__next_program(object, NULL)));
}

int hook_install(struct hook *hook, struct bpf_object *object, enum xdp_attach_mode mode,
		 struct shared *shared, uint32_t generation)
{
	return install(hook, object, mode, shared, generation) ?: hook_refresh(hook);
}

static int remove_through_libxdp(const struct hook *hook, uint32_t id)
{
	scoped(pins_end_change) char *note = pins_begin_change(hook, id, 0);
	scoped(links_release) struct held_links held = links_hold(hook);
	struct xdp_program *found = xdp_program__from_id(id);

	if (libxdp_get_error(found))
		return fail("libxdp: %m");

	scoped(xdp_program__closep) struct xdp_program *program = found;

	errno = -xdp_program__detach(program, hook->device.index, hook->mode, 0);
	return errno ? fail("libxdp could not remove the program: %m") : 0;
}

int hook_remove(struct hook *hook, uint32_t filter_id)
{
	if (pins_are_here(hook))
		return remove_through_libxdp(hook, filter_id) ?: hook_refresh(hook);
	if (hook->n_neighbours)
		return fail_for_neighbours(hook);
	return replace_directly(hook, -1) ?: hook_refresh(hook);
}
