// SPDX-License-Identifier: BSD-2-Clause
/* Files that people take for models, and what to save instead. */
#include "import/draft.h"

#define HEAD_BYTES 256

#define PICKLE                                                                                  \
	"a Python pickle, which only Python can read",                                          \
		"load it in Python and save it again: save_model(\"model.json\") for XGBoost, " \
		"booster_.save_model(\"model.txt\") for LightGBM, skl2onnx for scikit-learn"
#define USE_SAVE_MODEL "save the model with save_model(), not dump_model()"
#define XGBOOST_DUMP "an XGBoost dump, which lacks the objective and base score", USE_SAVE_MODEL
#define OLD_BINARY                     \
	"XGBoost's old binary format", \
		"load it in XGBoost 3.0 or older and save it again with save_model(\"model.json\")"

static const struct foreign {
	/* How the file starts, and a word that must then be in its first lines. */
	const char *start, *word;
	const char *what, *remedy;
} foreigners[] = {
	{ "\x89XDPML", "", "an xdpml model already", "it needs no compiling" },
	{ "\x80\x02", "", PICKLE },
	{ "\x80\x03", "", PICKLE },
	{ "\x80\x04", "", PICKLE },
	{ "\x80\x05", "", PICKLE },
	/* As joblib compresses one. */
	{ "\x78\x5e", "", PICKLE },
	{ "\x78\xda", "", PICKLE },
	{ "binf", "", OLD_BINARY },
	{ "bs64", "", OLD_BINARY },
	{ "[", "\"nodeid\"", XGBOOST_DUMP },
	{ "booster[", "", XGBOOST_DUMP },
	{ "{", "\"num_tree_per_iteration\"", "a LightGBM dump", USE_SAVE_MODEL },
	{ "CBM1", "", "a CatBoost model", "save it with format=\"onnx\"" },
	{ "version https://git-lfs", "", "a Git LFS pointer", "run `git lfs pull`" },
};

static bool head_holds(const uint8_t *data, size_t len, const char *word)
{
	return memmem(data, MIN(len, HEAD_BYTES), word, strlen(word));
}

/* It has no magic number, but the booster's name follows its length in 64 bits. */
static bool is_old_xgboost(const uint8_t *data, size_t len)
{
	static const char *const boosters[] = { "gbtree", "gblinear", "dart" };

	for (size_t i = 0; i < ARRAY_SIZE(boosters); i++) {
		scoped(buffer_free) struct buffer mark = {};

		put_u64(&mark, strlen(boosters[i]));
		put_bytes(&mark, boosters[i], strlen(boosters[i]));
		if (memmem(data, MIN(len, HEAD_BYTES), mark.data, mark.len))
			return true;
	}
	return false;
}

int refuse_foreign(const uint8_t *data, size_t len)
{
	if (!len)
		return fail("the file is empty");
	if (is_old_xgboost(data, len))
		return fail("this is %s\n%s", OLD_BINARY);
	for (const struct foreign *it = foreigners; it < foreigners + ARRAY_SIZE(foreigners); it++)
		if (len >= strlen(it->start) && !memcmp(data, it->start, strlen(it->start)) &&
		    head_holds(data, len, it->word))
			return fail("this is %s\n%s", it->what, it->remedy);
	return 0;
}
