// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <infiniband/verbs.h>

#include "command.h"

namespace swroce {

struct Ah {
    ibv_ah ibv;
    uint32_t id;
};

// An address has three shapes, in verbs.h, in AH commands and in QP commands, but two parts only.
template <class To, class From>
void copy_route(To& to, const From& from) {
    memcpy(&to.dgid, &from.dgid, sizeof(to.dgid));
    SWROCE_COPY(to, from, flow_label);
    SWROCE_COPY(to, from, sgid_index);
    SWROCE_COPY(to, from, hop_limit);
    SWROCE_COPY(to, from, traffic_class);
}

template <class To, class From>
void copy_link(To& to, const From& from) {
    SWROCE_COPY(to, from, dlid);
    SWROCE_COPY(to, from, sl);
    SWROCE_COPY(to, from, src_path_bits);
    SWROCE_COPY(to, from, static_rate);
    SWROCE_COPY(to, from, is_global);
    SWROCE_COPY(to, from, port_num);
}

ibv_ah* create_ah(ibv_pd* pd, ibv_ah_attr* attr);
int destroy_ah(ibv_ah* ibv);

}  // namespace swroce
