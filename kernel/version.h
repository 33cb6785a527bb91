/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SWR_VERSION_H
#define SWR_VERSION_H

/* The Makefile reads this too, for the tool and the packages. */
#define SWR_VERSION "0.2.0"

#endif
