// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/dma-buf.h>

void *probe = dma_buf_vmap_unlocked;
