// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Offers rxe the kernel's own PCLMULQDQ loop, which it would have on a host and UML lacks. */
#include <crypto/internal/hash.h>
#include <linux/crc32.h>
#include <linux/device.h>
#include <linux/module.h>
#include <linux/unaligned.h>

/* It takes 64 bytes or more, aligned to 16 at both ends. */
u32 crc32_pclmul_le_16(const u8 *bytes, size_t length, u32 crc);

static int crc_init(struct shash_desc *desc)
{
	*(u32 *)shash_desc_ctx(desc) = 0;
	return 0;
}

static int crc_update(struct shash_desc *desc, const u8 *bytes, unsigned int length)
{
	const u8 *end = bytes + length, *from = PTR_ALIGN(bytes, 16), *to = PTR_ALIGN_DOWN(end, 16);
	u32 *crc = shash_desc_ctx(desc);

	if (to - from >= 64) {
		*crc = crc32_pclmul_le_16(from, to - from, crc32_le(*crc, bytes, from - bytes));
		bytes = to;
	}
	*crc = crc32_le(*crc, bytes, end - bytes);
	return 0;
}

static int crc_final(struct shash_desc *desc, u8 *out)
{
	put_unaligned_le32(*(u32 *)shash_desc_ctx(desc), out);
	return 0;
}

static struct shash_alg algorithm = {
	.init = crc_init,
	.update = crc_update,
	.final = crc_final,
	.descsize = sizeof(u32),
	.digestsize = sizeof(u32),
	.base = {
		.cra_name = "crc32",
		.cra_driver_name = "crc32-uml-pclmul",
		.cra_priority = 200,
		.cra_blocksize = 1,
		.cra_module = THIS_MODULE,
	},
};

module_driver(algorithm, crypto_register_shash, crypto_unregister_shash);
MODULE_DESCRIPTION("CRC-32 by PCLMULQDQ for User-Mode Linux");
MODULE_LICENSE("Dual BSD/GPL");
