/* SPDX-License-Identifier: BSD-2-Clause */
#pragma once

#include "base/error.h"
#include "cpu/engine.h"
#include "cpu/keys.h"
#include "data/dictionary.h"
#include "lib/xdpml.h"
#include "model/bundle.h"

struct xdpml_model {
	/* What status calls it. */
	char *path;
	struct bundle bundle;
	struct engine *engine;
	keys_filler *fill_keys;
	struct batch batch;
	/* One for each input. */
	struct dictionary *categories;
};
