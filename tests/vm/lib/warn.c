// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Loads successfully but makes the kernel warn, which scripts/vm must notice. */
#include <linux/module.h>

static int __init warn_init(void)
{
	WARN_ON(1);
	return 0;
}
module_init(warn_init);

MODULE_DESCRIPTION("Raises one kernel warning");
MODULE_LICENSE("Dual BSD/GPL");
