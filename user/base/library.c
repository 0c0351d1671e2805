// SPDX-License-Identifier: BSD-2-Clause
#include "base/library.h"

#include <dlfcn.h>
#include <stddef.h>

#include "base/error.h"

void *library_function(const char *library, const char *name)
{
	void *handle = dlopen(library, RTLD_LAZY);
	void *function = handle ? dlsym(handle, name) : NULL;

	return function ?: fail_null("%s", dlerror());
}
