// SPDX-License-Identifier: BSD-2-Clause
#include "train/harm.h"

#include <math.h>

#include "base/error.h"

#define CAPTURES_SHOWN 5

static void describe(const struct mixed_capture *mixed)
{
	double packets = (double)mixed->packets;

	if (mixed->replies > mixed->ordinary / 10)
		warning("%s looks two-way and mixed: of its %s packets, %s are replies and %s more look like ordinary traffic",
			mixed->path, text_count(mixed->packets).text,
			text_count(mixed->replies).text,
			text_count(mixed->ordinary - mixed->replies).text);
	else if ((double)mixed->ordinary > mixed->alike * packets / 2)
		warning("%s looks mixed: %s of its %s packets look like ordinary traffic",
			mixed->path, text_count(mixed->ordinary).text,
			text_count(mixed->packets).text);
	else
		warning("%s looks mixed: about %.2g%% of its %s packets are like the benign ones",
			mixed->path, MIN(100 * mixed->alike, 99), text_count(mixed->packets).text);
}

static char *describe_loss(const struct outcome *ordinary, double benign_loss)
{
	autofree char *inside = xasprintf(
		"%s of the %s ordinary packets in the attack captures, and ",
		text_percent(outcome_recall(ordinary)).text, text_count(ordinary->rows).text);

	return xasprintf("the model would drop %s%s of benign packets",
			 ordinary->rows ? inside : "", text_percent(benign_loss).text);
}

int harm_check(const struct recipe *recipe, const struct corpus *corpus,
	       const struct bundle *bundle, double benign_loss)
{
	struct outcome ordinary = judge_tables(corpus, PART_ORDINARY, bundle);
	bool harmful = fmax(outcome_recall(&ordinary), benign_loss) >
		       fmax(TOLERATED_LOSS, recipe->max_fpr);
	autofree char *loss = describe_loss(&ordinary, benign_loss);

	for (size_t i = 0; i < MIN(corpus->n_mixed, CAPTURES_SHOWN); i++)
		describe(&corpus->mixed[i]);
	if (corpus->n_mixed > CAPTURES_SHOWN)
		warning("%zu more captures look mixed", corpus->n_mixed - CAPTURES_SHOWN);
	if (!harmful || recipe->allow_mixed) {
		warning("%s", loss);
		return 0;
	}
	return fail("%s, so it was not written\n"
		    "let `xdpml learn --baseline BENIGN... --surge MIXED...` find the flood; or\n"
		    "keep the flood alone, as with `tcpdump -r MIXED -w flood.pcap '%s'`; or\n"
		    "if every packet really is an attack, add --allow-mixed",
		    loss, corpus->mixed->filter);
}
