// SPDX-License-Identifier: BSD-2-Clause
#include "tests/support/test.h"

#include <fcntl.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/thread.h"

static bool is_open(int fd)
{
	return fcntl(fd, F_GETFD) >= 0;
}

static int refuse_if_open(void *fd)
{
	return is_open(*(int *)fd) ? fail("the call holds the caller's descriptor") : 0;
}

/* A copy would keep a socket in its epoll set, or a lock held, after another thread closed it. */
static void a_call_holds_none_of_the_callers_descriptors(void **state)
{
	autoclose int fd = open("/dev/null", O_RDONLY | O_CLOEXEC);

	assert_succeeds(thread_call_apart(refuse_if_open, &fd));
	assert_true(is_open(fd));
}

static int leak_and_fail(void *fd)
{
	*(int *)fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 100);
	return fail("a fault\nits remedy");
}

static void a_call_leaves_its_error_and_no_descriptor(void **state)
{
	int fd = -1;

	assert_int_equal(thread_call_apart(leak_and_fail, &fd), -1);
	assert_string_equal(error_message(), "a fault\nits remedy");
	assert_true(fd >= 0 && !is_open(fd));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_call_holds_none_of_the_callers_descriptors),
		cmocka_unit_test(a_call_leaves_its_error_and_no_descriptor),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
