/* SPDX-License-Identifier: GPL-2.0 */
/* As much of the NVM Express specification as halfsync_nvme.c needs. */
#ifndef HALFSYNC_NVME_H
#define HALFSYNC_NVME_H

#include <linux/bits.h>
#include <linux/types.h>

/* Registers */
#define NVME_CAP_HIGH		0x04	/* its low four bits are the doorbells' stride */
#define NVME_CC			0x14
#define NVME_CSTS		0x1c
#define NVME_AQA		0x24
#define NVME_ASQ		0x28
#define NVME_ACQ		0x30
#define NVME_DOORBELLS		0x1000

#define CC_ENABLE		BIT(0)
#define CC_PAGE_SHIFT(shift)	(((shift) - 12) << 7)
#define CC_SHUT_DOWN_ABRUPTLY	(2 << 14)
#define CC_ENTRY_SIZES		(6 << 16 | 4 << 20)	/* 64 and 16 bytes */
#define CSTS_READY		BIT(0)
#define CSTS_SHUT_DOWN		BIT(3)

/* Admin commands, and their arguments */
#define ADMIN_CREATE_SQ		0x01
#define ADMIN_CREATE_CQ		0x05
#define ADMIN_IDENTIFY		0x06
#define ADMIN_SET_FEATURES	0x09
#define FEATURE_QUEUE_COUNT	0x07
#define RING_CONTIGUOUS		BIT(0)
#define RING_INTERRUPTS		BIT(1)

/* I/O commands */
#define IO_FLUSH		0x00
#define IO_WRITE		0x01
#define IO_READ			0x02

/* An entry of a submission ring */
struct nvme_sqe {
	u8 opcode;
	u8 flags;
	__le16 id;
	__le32 namespace;
	__le64 unused[2];
	__le64 pages[2];
	__le32 args[6];
};

/* An entry of a completion ring. The lowest bit of the status flips on every lap. */
struct nvme_cqe {
	__le32 result;
	__le32 unused[2];
	__le16 id;
	__le16 status;
};

/* The start of what ADMIN_IDENTIFY says of a namespace */
struct nvme_namespace {
	__le64 blocks;
	u8 unused1[18];
	u8 format;			/* its low four bits choose from the formats */
	u8 unused2[101];
	struct {
		__le16 metadata_size;
		u8 block_shift;
		u8 unused;
	} formats[16];
};

#endif /* HALFSYNC_NVME_H */
