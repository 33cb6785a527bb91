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
};

ibv_srq* create_srq(ibv_pd* pd, ibv_srq_init_attr* init);
int modify_srq(ibv_srq* ibv, ibv_srq_attr* attr, int mask);
int query_srq(ibv_srq* ibv, ibv_srq_attr* attr);
int destroy_srq(ibv_srq* ibv);
int post_srq_recv(ibv_srq* ibv, ibv_recv_wr* request, ibv_recv_wr** bad);

}  // namespace swroce
