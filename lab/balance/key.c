// SPDX-License-Identifier: BSD-2-Clause
#include "lab/balance/key.h"

#include <ctype.h>
#include <sodium.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "base/memory.h"

#define MAX_KEY_BYTES 4096
#define HOW_TO_MAKE "make one with `(umask 077; head -c 32 /dev/urandom | base64 >FILE)`"

int key_load(const char *path, struct sip_key *key)
{
	scoped(buffer_free) struct buffer text = {};
	struct stat status;

	if (file_read(path, MAX_KEY_BYTES, &text))
		return fail_hint(HOW_TO_MAKE);
	if (!stat(path, &status) && status.st_mode & (S_IROTH | S_IWOTH))
		return fail("%s: every user can get at this key, and steer traffic with it\n"
			    "`chmod o= %s`",
			    path, path);
	while (text.len && isspace(text.data[text.len - 1]))
		text.len--;
	if (text.len < sizeof(*key))
		return fail("%s: a key needs at least %zu bytes\n" HOW_TO_MAKE, path, sizeof(*key));
	if (sodium_init() < 0 ||
	    crypto_generichash((uint8_t *)key, sizeof(*key), text.data, text.len, NULL, 0))
		return fail("libsodium did not start");
	return 0;
}
