// SPDX-License-Identifier: BSD-2-Clause
#include "xdp/kernel.h"

#include <linux/capability.h>
#include <linux/membarrier.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <xdp/libxdp.h>

#include "base/error.h"
#include "base/memory.h"

#define COMPLAINT_PREFIX "Kernel error message: "
/* Far longer than one poll of a receive queue. */
#define LONGEST_POLL_US 50000

static _Thread_local char complaint[256];

int kernel_require_privileges(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};
	/* CAP_BPF will not do: finding a program by its id takes CAP_SYS_ADMIN. */
	const uint32_t needed = CAP_TO_MASK(CAP_SYS_ADMIN) | CAP_TO_MASK(CAP_NET_ADMIN);

	syscall(SYS_capget, &header, sets);
	if ((sets[0].effective & needed) != needed)
		return fail("this needs root (CAP_SYS_ADMIN and CAP_NET_ADMIN); try sudo");
	return 0;
}

static __attribute__((format(printf, 2, 0))) int hear(bool is_debug, const char *format,
						      va_list args)
{
	autofree char *line = NULL;

	if (is_debug || vasprintf(&line, format, args) < 0)
		return 0;

	const char *words = strstr(line, COMPLAINT_PREFIX);

	if (words)
		sscanf(words, COMPLAINT_PREFIX "%255[^\n]", complaint);
	return verbose ? fputs(line, stderr) : 0;
}

static __attribute__((format(printf, 2, 0))) int hear_libbpf(enum libbpf_print_level level,
							     const char *format, va_list args)
{
	return hear(level == LIBBPF_DEBUG, format, args);
}

static __attribute__((format(printf, 2, 0))) int hear_libxdp(enum libxdp_print_level level,
							     const char *format, va_list args)
{
	return hear(level == LIBXDP_DEBUG, format, args);
}

void kernel_listen(void)
{
	libbpf_set_print(hear_libbpf);
	libxdp_set_print(hear_libxdp);
	complaint[0] = 0;
}

const char *kernel_complaint(void)
{
	return complaint[0] ? complaint : NULL;
}

int kernel_info(int fd, void *info, uint32_t size)
{
	return fd < 0 || bpf_obj_get_info_by_fd(fd, info, &size) ? -1 : 0;
}

uint32_t kernel_program_maps(int program, uint32_t ids[MAX_PROGRAM_MAPS])
{
	struct bpf_prog_info info = { .nr_map_ids = MAX_PROGRAM_MAPS, .map_ids = (uintptr_t)ids };

	return kernel_info(program, &info, sizeof(info)) ? 0 :
							   MIN(info.nr_map_ids, MAX_PROGRAM_MAPS);
}

int area_create(const char *name, size_t size)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);
	int fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, name, sizeof(uint32_t), size, 1, &options);

	return fd < 0 ? fail("the kernel refused a map of %zu bytes: %m", size) : fd;
}

void *area_map(int fd, size_t size)
{
	void *value = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	return value == MAP_FAILED ? fail_null("cannot map the filter's memory: %m") : value;
}

int area_create_constant(const char *name, const void *data, size_t size)
{
	autoclose int fd = area_create(name, size);
	void *value = fd < 0 ? NULL : area_map(fd, size);

	if (!value)
		return -1;
	memcpy(value, data, size);
	munmap(value, size);
	return bpf_map_freeze(fd) ? fail("cannot freeze a map: %m") : take_descriptor(&fd);
}

int area_read(int fd, struct buffer *contents)
{
	struct bpf_map_info info = {};

	if (kernel_info(fd, &info, sizeof(info)))
		return fail("cannot read a map: %m");

	void *value = mmap(NULL, info.value_size, PROT_READ, MAP_SHARED, fd, 0);

	if (value == MAP_FAILED)
		return fail("cannot read a map: %m");
	put_bytes(contents, value, info.value_size);
	munmap(value, info.value_size);
	return 0;
}

int object_give_map(struct bpf_object *object, const char *name, int fd)
{
	if (bpf_map__reuse_fd(bpf_object__find_map_by_name(object, name), fd))
		return fail("libbpf: map %s: %m", name);
	return 0;
}

int object_set_value(struct bpf_object *object, const char *name, const void *value, size_t size)
{
	if (bpf_map__set_initial_value(bpf_object__find_map_by_name(object, name), value, size))
		return fail("libbpf: map %s: %m", name);
	return 0;
}

void kernel_wait_for_packets(void)
{
	/* This is synchronize_rcu(), except with nohz_full, where it fails, and on one CPU. */
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0))
		usleep(LONGEST_POLL_US);
}
