// SPDX-License-Identifier: BSD-2-Clause
/* What the lists ask of the kernel's trie. */
#include "tests/support/kernel_test.h"

#include <stdatomic.h>

#include "base/thread.h"
#include "tests/support/loopback.h"
#include "tests/support/packet_cases.h"
#include "xdp/lists.h"

#define N_SOURCES 40
#define N_READS 300

/* With 192.0.2.0 and the addresses after it on the deny list. */
static struct filter *attach_with_denials(void)
{
	scoped(bundle_free) struct bundle bundle = {};
	scoped(list_keys_free) struct list_keys keys = {};

	assert_succeeds(filter_bare_model(&bundle));

	struct filter *filter = attach(&bundle, NULL);

	for (int i = 0; i < N_SOURCES; i++) {
		autofree char *source = xasprintf("192.0.2.%d", i);

		assert_succeeds(list_keys_add(&keys, LIST_DENY, source, false));
	}
	assert_succeeds(lists_add(filter, &keys, 0));
	return filter;
}

/* This is an atomic add, and arm64 faults on one that is not aligned. So it runs there too. */
static void hits_are_counted_in_the_trie(void **state)
{
	scoped(filter_closep) struct filter *filter = attach_with_denials();
	scoped(listing_free) struct listing listing = {};

	for (int i = 0; i < N_SOURCES; i++) {
		autofree char *hex = xasprintf("020000000002 020000000001 0800 4500 001c 0001 0000 "
					       "4001 0000 c00002%02x c00002ff 0800 00*6",
					       i);
		scoped(buffer_free) struct buffer frame =
			packet_case_frame(&(struct packet_case){ "ping", hex });

		assert_true(drops(filter, &frame));
	}
	assert_succeeds(lists_read(filter, &listing));
	assert_int_equal(listing.count, N_SOURCES);
	for (size_t i = 0; i < listing.count; i++)
		assert_int_equal(listing.items[i].entry.hits, 1);
}

static atomic_bool reading;

static void *add_and_remove(void *filter)
{
	scoped(list_keys_free) struct list_keys keys = {};

	list_keys_add(&keys, LIST_DENY, "dport:1-1000", false);
	while (reading && !lists_add(filter, &keys, 0))
		lists_remove(filter, &keys, false);
	return NULL;
}

static void a_reader_with_no_lock_gets_no_entry_twice(void **state)
{
	scoped(filter_closep) struct filter *filter = attach_with_denials();
	size_t faults = 0;
	pthread_t writer;

	reading = true;
	assert_succeeds(thread_start(&writer, add_and_remove, filter));
	for (int turn = 0; turn < N_READS; turn++) {
		scoped(listing_free) struct listing listing = {};

		faults += lists_read(filter, &listing) != 0;
		for (size_t i = 1; i < listing.count; i++)
			faults += list_key_compare(&listing.items[i - 1], &listing.items[i]) >= 0;
	}
	reading = false;
	pthread_join(writer, NULL);
	assert_int_equal(faults, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(hits_are_counted_in_the_trie),
		cmocka_unit_test(a_reader_with_no_lock_gets_no_entry_twice),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
