/* SPDX-License-Identifier: BSD-2-Clause */
/* Small things that every user of bpf(2) here needs. */
#pragma once

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "base/bytes.h"

/* Fails with one line unless this process may load and inspect XDP programs. */
int kernel_require_privileges(void);

/* Keeps libbpf and libxdp quiet unless -v was given, and forgets what they said before. */
void kernel_listen(void);
/* Since then: the kernel's own words about a refused netlink request, or NULL. */
const char *kernel_complaint(void);

/* Fills in a zeroed bpf_prog_info, bpf_map_info or bpf_link_info. Sets only errno. */
int kernel_info(int fd, void *info, uint32_t size);

/* The verifier's own limit. */
#define MAX_PROGRAM_MAPS 64

/* Returns how many. */
uint32_t kernel_program_maps(int program, uint32_t ids[MAX_PROGRAM_MAPS]);

/* An array of one value that starts on a page. Returns its descriptor. */
int area_create(const char *name, size_t size);
/* The same, filled and frozen. */
int area_create_constant(const char *name, const void *data, size_t size);
/* Maps the value of any mappable array. */
void *area_map(int fd, size_t size);
int area_read(int fd, struct buffer *contents);

/* For an object that is open but not yet loaded. */
int object_give_map(struct bpf_object *object, const char *name, int fd);
int object_set_value(struct bpf_object *object, const char *name, const void *value, size_t size);

/* Returns once every packet that was being processed has left its program. */
void kernel_wait_for_packets(void);
