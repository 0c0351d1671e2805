/* SPDX-License-Identifier: BSD-2-Clause */
/* The numbers of the pcapng format, for its reader and its writer. */
#pragma once

#define BYTE_ORDER_MAGIC 0x1a2b3c4d
#define MAJOR_VERSION 1

enum block_type {
	BLOCK_INTERFACE = 1,
	BLOCK_OLD_PACKET = 2,
	BLOCK_SIMPLE_PACKET = 3,
	BLOCK_PACKET = 6,
	BLOCK_JOURNAL = 9,
	BLOCK_CUSTOM = 0xbad,
	BLOCK_CUSTOM_PRIVATE = 0x40000bad,
	BLOCK_SECTION = 0x0a0d0d0a,
};

enum option_code {
	OPTION_END = 0,
	OPTION_COMMENT = 1,
	/* Of a section. */
	OPTION_APPLICATION = 4,
	/* Of an interface. */
	OPTION_INTERFACE_NAME = 2,
	OPTION_TIME_RESOLUTION = 9,
	OPTION_TIME_OFFSET = 14,
};
