/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A model by flow phase has a part for each phase, and one for every other packet. flow.packets
 * picks among them within one pipeline, so back ends need nothing new.
 */
#pragma once

#include "model/bundle.h"
#include "train/recipe.h"

typedef int part_fitter(const struct recipe *recipe, const struct training *training,
			struct model *model);

int phased_fit(const struct recipe *recipe, const struct training *training, part_fitter *fit,
	       struct model *model);
