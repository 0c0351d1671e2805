/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The doubles from 2^52 to 2^53 are the whole numbers, and their bits count up as they do. So
 * adding to one in the middle rounds to an integer, and converts to or from one, in any vector
 * unit.
 */
#pragma once

#include <stdint.h>

#define ORIGIN 0x1.8p52
#define ORIGIN_BITS UINT64_C(0x4338000000000000)
/* What is added must be nearer to zero than this. */
#define ORIGIN_REACH 0x1p51
