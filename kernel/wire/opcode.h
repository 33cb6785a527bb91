/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The opcodes of the base transport header, and what follows each. */
#ifndef SWR_WIRE_OPCODE_H
#define SWR_WIRE_OPCODE_H

#include "pure.h"

/* An opcode is a service in its top three bits and an operation in the rest. */
enum {
	SWR_SERVICE_RC		= 0x00,
	SWR_SERVICE_UC		= 0x20,
	SWR_SERVICE_UD		= 0x60,
	SWR_SERVICE_XRC		= 0xa0,
	SWR_SERVICE_MASK	= 0xe0,
};

enum {
	SWR_OP_SEND_FIRST	= 0x00,
	SWR_OP_SEND_MIDDLE	= 0x01,
	SWR_OP_SEND_LAST	= 0x02,
	SWR_OP_SEND_LAST_IMM	= 0x03,
	SWR_OP_SEND_ONLY	= 0x04,
	SWR_OP_SEND_ONLY_IMM	= 0x05,
	SWR_OP_WRITE_FIRST	= 0x06,
	SWR_OP_WRITE_MIDDLE	= 0x07,
	SWR_OP_WRITE_LAST	= 0x08,
	SWR_OP_WRITE_LAST_IMM	= 0x09,
	SWR_OP_WRITE_ONLY	= 0x0a,
	SWR_OP_WRITE_ONLY_IMM	= 0x0b,
	SWR_OP_READ		= 0x0c,
	SWR_OP_READ_RESP_FIRST	= 0x0d,
	SWR_OP_READ_RESP_MIDDLE	= 0x0e,
	SWR_OP_READ_RESP_LAST	= 0x0f,
	SWR_OP_READ_RESP_ONLY	= 0x10,
	SWR_OP_ACK		= 0x11,
	SWR_OP_ATOMIC_ACK	= 0x12,
	SWR_OP_CMP_SWAP		= 0x13,
	SWR_OP_FETCH_ADD	= 0x14,
	SWR_OP_SEND_LAST_INV	= 0x16,
	SWR_OP_SEND_ONLY_INV	= 0x17,
	SWR_OP_FLUSH		= 0x1c,
	SWR_OP_ATOMIC_WRITE	= 0x1d,
	SWR_OP_CNP		= 0x81,
};

enum swr_kind {
	SWR_KIND_UNKNOWN,
	/* requests */
	SWR_KIND_SEND,
	SWR_KIND_WRITE,
	SWR_KIND_READ,
	SWR_KIND_CMP_SWAP,
	SWR_KIND_FETCH_ADD,
	SWR_KIND_ATOMIC_WRITE,
	SWR_KIND_FLUSH,
	/* responses */
	SWR_KIND_READ_RESP,
	SWR_KIND_ACK,
	SWR_KIND_ATOMIC_ACK,
	/* neither */
	SWR_KIND_CNP,
};

enum {
	/* The place in the message. A middle packet has neither. */
	SWR_FIRST		= 1 << 0,
	SWR_LAST		= 1 << 1,
	SWR_ONLY		= SWR_FIRST | SWR_LAST,

	/* What follows the BTH, in the order of the wire. */
	SWR_HAS_XRCETH		= 1 << 2,
	SWR_HAS_DETH		= 1 << 3,
	SWR_HAS_FETH		= 1 << 4,
	SWR_HAS_RETH		= 1 << 5,
	SWR_HAS_ATOMIC		= 1 << 6,
	SWR_HAS_AETH		= 1 << 7,
	SWR_HAS_ORIGINAL	= 1 << 8,	/* AtomicAckETH */
	SWR_HAS_IMM		= 1 << 9,
	SWR_HAS_IETH		= 1 << 10,
	SWR_HAS_VALUE		= 1 << 11,	/* the 8 bytes of an ATOMIC WRITE */
	SWR_HAS_PAYLOAD		= 1 << 12,
};

#define SWR_BTH_LEN		12
#define SWR_ACK_LEN		16	/* BTH and AETH */
#define SWR_XRCETH_LEN		4
#define SWR_MAX_HEADER_LEN	44	/* BTH, XRCETH and AtomicETH */
#define SWR_ICRC_LEN		4
#define SWR_MAX_MTU		4096

struct swr_opcode {
	u8 kind;
	u8 header_len;
	u16 flags;
};

extern const struct swr_opcode swr_opcodes[256];

#endif
