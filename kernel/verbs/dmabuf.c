// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Regions of dma-bufs. We have no DMA, so the exporter must map its memory for the CPU. */
#include <linux/dma-buf.h>
#include <linux/module.h>

#include "compat/compat.h"
#include "verbs/objects.h"

/* MODULE_IMPORT_NS() takes a string in some kernels, and a word in others. */
MODULE_INFO(import_ns, "DMA_BUF");

/*
 * A mapping does not keep a GPU's driver from moving a buffer and freeing its pages,
 * and only a device that does DMA can pin one. These exporters never move theirs.
 */
static bool stays_in_place(const struct dma_buf *dmabuf)
{
	static const char *const exporters[] = { "udmabuf", "system" };

	return match_string(exporters, ARRAY_SIZE(exporters), dmabuf->exp_name) >= 0 &&
	       dmabuf->ops->vmap && !dmabuf->ops->pin;
}

static int map(const struct swr_call *call, struct dma_buf *dmabuf, void **vaddr)
{
	struct iosys_map map;
	int err = stays_in_place(dmabuf) ? dma_buf_vmap_unlocked(dmabuf, &map) : -EOPNOTSUPP;

	if (!err) {
		err = map.is_iomem ? -EOPNOTSUPP :
				     dma_buf_begin_cpu_access(dmabuf, DMA_BIDIRECTIONAL);
		*vaddr = map.vaddr;
		if (err)
			dma_buf_vunmap_unlocked(dmabuf, &map);
	}
	if (!err || err == -ENOMEM || err == -ERESTARTSYS)
		return err;
	return swr_refuse(call, -EOPNOTSUPP, &SWR_CAUSE(UNREACHABLE_BUFFER));
}

static void unmap(struct dma_buf *dmabuf, void *vaddr)
{
	struct iosys_map map = IOSYS_MAP_INIT_VADDR(vaddr);

	dma_buf_end_cpu_access(dmabuf, DMA_BIDIRECTIONAL);
	dma_buf_vunmap_unlocked(dmabuf, &map);
}

void swr_dmabuf_release(struct dma_buf *dmabuf, void *vaddr)
{
	unmap(dmabuf, vaddr);
	dma_buf_put(dmabuf);
}

static int check(const struct swr_call *call, const struct dma_buf *dmabuf, u64 offset, u64 length,
		 u64 iova, int access)
{
	if (!swr_in_range(call, "offset", offset, 0, dmabuf->size - 1) ||
	    !swr_in_range(call, "length", length, 1, min(dmabuf->size - offset, -iova ?: U64_MAX)))
		return -EINVAL;
	if (!(dmabuf->file->f_mode & FMODE_READ) ||
	    (ib_access_writable(access) && !(dmabuf->file->f_mode & FMODE_WRITE)))
		return -EACCES;
	return swr_call_fault(call);
}

static struct ib_mr *reg_dmabuf_mr(struct ib_pd *pd, u64 offset, u64 length, u64 iova, int fd,
				   int access, SWR_REG_DMABUF_REST)
{
	struct swr_call call = SWR_CALL(REG_MR, pd);
	struct dma_buf *dmabuf = dma_buf_get(fd);
	struct ib_mr *ibmr;
	void *vaddr;
	int err;

	if (IS_ERR(dmabuf))
		return ERR_CAST(dmabuf);
	err = check(&call, dmabuf, offset, length, iova, access) ?: map(&call, dmabuf, &vaddr);
	if (err) {
		dma_buf_put(dmabuf);
		return ERR_PTR(err);
	}

	ibmr = swr_mr_of_bytes(pd, vaddr + offset, iova, length, access);
	if (IS_ERR(ibmr)) {
		swr_dmabuf_release(dmabuf, vaddr);
		return ibmr;
	}
	swr_ib_mr(ibmr)->dmabuf = dmabuf;
	swr_ib_mr(ibmr)->vaddr = vaddr;
	return ibmr;
}

const struct ib_device_ops swr_dmabuf_ops = {
	.reg_user_mr_dmabuf = reg_dmabuf_mr,
};
