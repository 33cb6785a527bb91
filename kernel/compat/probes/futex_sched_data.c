// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/sched.h>

size_t probe = offsetof(struct task_struct, futex.exit_mutex);
