/* SPDX-License-Identifier: BSD-2-Clause */
/* What rules would do to peacetime, and so how much each lets through. */
#pragma once

#include "learn/evidence.h"

/* A number for the one protocol and port that the rule is aimed at, or -1. */
int rule_service(const struct rule *rule);

void rules_mark_services(struct rules *rules, const struct rows *peace, bool generic);
/* Fills in the rates and the harm. `ratio` is the surge's rate over peacetime's. */
void rules_measure(struct rules *rules, const struct rows *peace, const struct sample *surge,
		   double ratio);
/* A flood keeps its peacetime rate. Services share `above` in proportion, if rates are known. */
void rules_set_limits(struct rules *rules, double above);
