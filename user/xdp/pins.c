// SPDX-License-Identifier: BSD-2-Clause
#include "xdp/pins.h"

#include <glob.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/memory.h"
#include "xdp/kernel.h"
#include "xdp/lock.h"

#define BPFFS_OF_INIT "/proc/1/root" BPFFS

struct change {
	const struct hook *hook;
	uint32_t program_id, map_id;
};

static bool is_bpffs(const char *path)
{
	struct statfs status;

	return !statfs(path, &status) && status.f_type == BPF_FS_MAGIC;
}

static const char *find_bpffs(void)
{
	const char *named = secure_getenv(XDP_BPFFS_ENVVAR);

	if (named)
		return named;
	/* `ip netns exec` mounts a new /sys, with nothing at the usual place. */
	return !is_bpffs(BPFFS) && is_bpffs(BPFFS_OF_INIT) ? BPFFS_OF_INIT : BPFFS;
}

static char *folder_of(const struct hook *hook)
{
	return xasprintf("%s/xdp/dispatch-%d-%u", find_bpffs(), hook->device.index, hook->id);
}

bool pins_are_here(const struct hook *hook)
{
	autofree char *folder = folder_of(hook);

	if (!hook->n_links || access(folder, F_OK))
		return false;
	setenv(XDP_BPFFS_ENVVAR, find_bpffs(), false);
	return true;
}

static char *note_path(const struct hook *hook)
{
	struct stat network = {};

	stat("/proc/thread-self/ns/net", &network);
	return xasprintf(LOCK_FOLDER "/changing-%lu-%d", (unsigned long)network.st_ino,
			 hook->device.index);
}

char *pins_begin_change(const struct hook *hook, uint32_t program_id, uint32_t map_id)
{
	autofree char *ids = xasprintf("%u %u", program_id, map_id);
	autofree char *note = note_path(hook);

	/* A link is written whole or not at all. Being unable to is no reason not to filter. */
	return symlink(ids, note) ? NULL : take(note);
}

void pins_end_change(char **note)
{
	if (*note)
		unlink(*note);
	free(take(*note));
}

static uint32_t program_of_link(int fd)
{
	struct bpf_link_info link = {};

	return kernel_info(fd, &link, sizeof(link)) ? 0 : link.prog_id;
}

static uint32_t program_of_pin(const char *path)
{
	autoclose int fd = bpf_obj_get(path);
	struct bpf_prog_info program = {};

	if (!strcmp(strrchr(path, '-'), "-link"))
		return program_of_link(fd);
	return kernel_info(fd, &program, sizeof(program)) ? 0 : program.id;
}

static bool took_part(const struct change *change, uint32_t program_id)
{
	autoclose int program = bpf_prog_get_fd_by_id(program_id);
	uint32_t maps[MAX_PROGRAM_MAPS];
	bool found = program_id == change->program_id;

	for (uint32_t i = kernel_program_maps(program, maps); i--;)
		found |= maps[i] == change->map_id;
	for (uint32_t i = 0; i < change->hook->n_links; i++) {
		autoclose int link = bpf_link_get_fd_by_id(change->hook->links[i]);

		found |= program_of_link(link) == program_id;
	}
	return found && program_id;
}

/*
 * A folder's name has the interface's index but not its namespace, so libxdp_clean_references()
 * would unpin other namespaces' running programs. We go by what the folder holds.
 */
static void remove_if_stale(const struct change *change, const char *folder)
{
	autofree char *pattern = xasprintf("%s/prog*-*", folder);
	scoped(globfree) glob_t pins = {};
	bool stale = false;

	glob(pattern, 0, NULL, &pins);
	for (size_t i = 0; i < pins.gl_pathc; i++)
		stale |= took_part(change, program_of_pin(pins.gl_pathv[i]));
	for (size_t i = 0; stale && i < pins.gl_pathc; i++)
		unlink(pins.gl_pathv[i]);
	rmdir(folder);
}

void pins_sweep(const struct hook *hook)
{
	autofree char *note = note_path(hook);
	char ids[32] = {}, *second;

	if (readlink(note, ids, sizeof(ids) - 1) < 0)
		return;

	autofree char *current = folder_of(hook);
	autofree char *pattern =
		xasprintf("%.*s-*", (int)(strrchr(current, '-') - current), current);
	struct change change = { hook, strtoul(ids, &second, 10) };
	scoped(globfree) glob_t folders = {};

	change.map_id = strtoul(second, NULL, 10);
	glob(pattern, 0, NULL, &folders);
	for (size_t i = 0; i < folders.gl_pathc; i++)
		if (strcmp(folders.gl_pathv[i], current) != 0)
			remove_if_stale(&change, folders.gl_pathv[i]);
	unlink(note);
}
