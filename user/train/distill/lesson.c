// SPDX-License-Identifier: BSD-2-Clause
#include "train/distill/lesson.h"

#include "train/lottery.h"

#define INVENTED_ROWS 32768
/* Their weight against the real rows', and the least that they have in all. */
#define INVENTED_SHARE 0.02
#define INVENTED_WEIGHT 200.0
/* How many of a real row's inputs change, on average. */
#define CHANGES 2.0

static int64_t key_towards(const struct input *input, int64_t from, int64_t to, double share)
{
	double start = input_value(input, from);
	double value = start + share * (input_value(input, to) - start);
	int64_t key;

	/* Most fields of a packet are codes, and a value between two of those means nothing. */
	if (input->encoding == ENCODING_CATEGORY || input->encoding == ENCODING_FEATURE ||
	    !isfinite(value) || input_key(input, value, &key))
		return to;
	return key;
}

/* Each is a real row with a few inputs moved towards another's. */
static struct dataset invent_rows(const struct dataset *real, uint64_t seed)
{
	const struct schema *schema = real->schema;
	scoped(lottery_free) struct lottery lottery = lottery_new(real->weights, real->n_rows);
	autofree int64_t *keys = xcalloc(schema->n_inputs, sizeof(*keys));
	struct dataset invented = dataset_new(schema);
	struct random random = { random_mix(seed) };
	double weight = fmax(INVENTED_SHARE * lottery.total, fmin(INVENTED_WEIGHT, lottery.total));

	for (size_t count = 0; count < INVENTED_ROWS; count++) {
		uint32_t other = lottery_pick(&lottery, &random);

		dataset_keys(real, lottery_pick(&lottery, &random), keys, 1);
		for (size_t i = 0; i < schema->n_inputs; i++)
			if (random_fraction(&random) * (double)schema->n_inputs < CHANGES)
				keys[i] = key_towards(&schema->inputs[i], keys[i],
						      dataset_key(real, other, i),
						      random_fraction(&random));
		dataset_add(&invented, keys, 1, 0, weight / INVENTED_ROWS);
	}
	return invented;
}

struct dataset lesson_new(const struct training *training, const struct teacher *teacher,
			  const uint16_t *answers)
{
	const struct dataset *real = training->dataset;
	struct dataset lesson = dataset_new(real->schema);

	lesson.n_classes = real->n_classes;
	dataset_add_all(&lesson, real, answers);
	if (!teacher)
		return lesson;

	scoped(dataset_free) struct dataset invented = invent_rows(real, training->seed);
	autofree uint16_t *more = teacher_ask(teacher, &invented, training->workers);

	dataset_add_all(&lesson, &invented, more);
	return lesson;
}
