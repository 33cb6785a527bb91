// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <infiniband/verbs.h>

#include "pd.h"
#include "receive.h"

namespace swroce {

struct Srq {
    ibv_srq ibv;
    ReceiveQueue queue;
    DomainRef domain;
    uint32_t number;  // 0 unless it is of XRC
};

ibv_srq* create_srq(ibv_pd* pd, ibv_srq_init_attr* init);
ibv_srq* create_srq_ex(ibv_context* context, ibv_srq_init_attr_ex* init);
int get_srq_num(ibv_srq* ibv, uint32_t* number);
int modify_srq(ibv_srq* ibv, ibv_srq_attr* attr, int mask);
int query_srq(ibv_srq* ibv, ibv_srq_attr* attr);
int destroy_srq(ibv_srq* ibv);
int post_srq_recv(ibv_srq* ibv, ibv_recv_wr* request, ibv_recv_wr** bad);

}  // namespace swroce
