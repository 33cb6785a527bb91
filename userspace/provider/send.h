// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <infiniband/verbs.h>

#include "libibverbs.h"

namespace swroce {

struct Qp;

// send.cpp
int post_send(ibv_qp* ibv, ibv_send_wr* request, ibv_send_wr** bad);

// slots.cpp
// For a send ring that looks full at `tail`. Returns 0 if it is not, and else ENOMEM.
[[gnu::cold]] int find_slot(Qp& qp, uint32_t tail);

// send_builder.cpp
// The IBV_QP_EX_WITH_* flags that a QP with this set of opcodes can honour.
uint64_t wr_calls_for(uint32_t opcodes);
void install_wr_calls(lib::Qp& qp);

}  // namespace swroce
