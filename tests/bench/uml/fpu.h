/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Included first in each file of the module. UML is a process, and so has the vector registers. */
#define cpu_has_xfeatures(...)		true
#define kernel_fpu_begin_mask(mask)	((void)(mask))
