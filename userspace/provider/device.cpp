// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "device.h"

#include <algorithm>
#include <cstdio>
#include <ctime>

#include "command.h"

namespace swroce {
namespace {

// Completions are stamped with CLOCK_MONOTONIC, in nanoseconds.
constexpr uint64_t kClockKhz = 1'000'000;

ibv_device_attr from_kernel(const ib_uverbs_query_device_resp& kernel) {
    ibv_device_attr attr = {};

    (void)snprintf(
        attr.fw_ver, sizeof(attr.fw_ver), "%u.%u.%u", static_cast<uint16_t>(kernel.fw_ver >> 32),
        static_cast<uint16_t>(kernel.fw_ver >> 16), static_cast<uint16_t>(kernel.fw_ver));
    SWROCE_COPY(attr, kernel, node_guid);
    SWROCE_COPY(attr, kernel, sys_image_guid);
    SWROCE_COPY(attr, kernel, max_mr_size);
    SWROCE_COPY(attr, kernel, page_size_cap);
    SWROCE_COPY(attr, kernel, vendor_id);
    SWROCE_COPY(attr, kernel, vendor_part_id);
    SWROCE_COPY(attr, kernel, hw_ver);
    SWROCE_COPY(attr, kernel, max_qp);
    SWROCE_COPY(attr, kernel, max_qp_wr);
    SWROCE_COPY(attr, kernel, device_cap_flags);
    SWROCE_COPY(attr, kernel, max_sge);
    SWROCE_COPY(attr, kernel, max_sge_rd);
    SWROCE_COPY(attr, kernel, max_cq);
    SWROCE_COPY(attr, kernel, max_cqe);
    SWROCE_COPY(attr, kernel, max_mr);
    SWROCE_COPY(attr, kernel, max_pd);
    SWROCE_COPY(attr, kernel, max_qp_rd_atom);
    SWROCE_COPY(attr, kernel, max_res_rd_atom);
    SWROCE_COPY(attr, kernel, max_qp_init_rd_atom);
    SWROCE_COPY(attr, kernel, atomic_cap);
    SWROCE_COPY(attr, kernel, max_mw);
    SWROCE_COPY(attr, kernel, max_mcast_grp);
    SWROCE_COPY(attr, kernel, max_mcast_qp_attach);
    SWROCE_COPY(attr, kernel, max_total_mcast_qp_attach);
    SWROCE_COPY(attr, kernel, max_ah);
    SWROCE_COPY(attr, kernel, max_srq);
    SWROCE_COPY(attr, kernel, max_srq_wr);
    SWROCE_COPY(attr, kernel, max_srq_sge);
    SWROCE_COPY(attr, kernel, max_pkeys);
    SWROCE_COPY(attr, kernel, local_ca_ack_delay);
    SWROCE_COPY(attr, kernel, phys_port_cnt);
    return attr;
}

}  // namespace

int query_device(ibv_context* context, const ibv_query_device_ex_input* input,
                 ibv_device_attr_ex* attr, size_t attr_size) {
    if ((input && input->comp_mask) || attr_size < sizeof(attr->orig_attr)) return report(EINVAL);

    ib_uverbs_ex_query_device_resp response = {};
    swroce_query_device_resp ours = {};
    if (const int error =
            command(context, IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_QUERY_DEVICE,
                    ib_uverbs_ex_query_device{}, &response, &ours))
        return error;

    const auto& paging = response.odp_caps.per_transport_caps;
    const ibv_device_attr_ex known = {
        .orig_attr = from_kernel(response.base),
        .odp_caps = {response.odp_caps.general_caps,
                     {paging.rc_odp_caps, paging.uc_odp_caps, paging.ud_odp_caps}},
        .completion_timestamp_mask = UINT64_MAX,
        .hca_core_clock = kClockKhz,
        .device_cap_flags_ex = response.device_cap_flags_ex,
        .max_dm_size = response.max_dm_size,
        .xrc_odp_caps = response.xrc_odp_caps,
        .phys_port_cnt_ex = response.base.phys_port_cnt,
    };
    // The caller may have been built against an older or a newer verbs.h.
    memset(attr, 0, attr_size);
    memcpy(attr, &known, std::min(attr_size, sizeof(known)));
    return 0;
}

int query_port(ibv_context* context, uint8_t port, ibv_port_attr* attr) {
    ib_uverbs_query_port_resp response = {};

    if (const int error = command(context, IB_USER_VERBS_CMD_QUERY_PORT,
                                  ib_uverbs_query_port{.port_num = port}, &response))
        return error;
    SWROCE_COPY(*attr, response, state);
    SWROCE_COPY(*attr, response, max_mtu);
    SWROCE_COPY(*attr, response, active_mtu);
    SWROCE_COPY(*attr, response, gid_tbl_len);
    SWROCE_COPY(*attr, response, port_cap_flags);
    SWROCE_COPY(*attr, response, max_msg_sz);
    SWROCE_COPY(*attr, response, bad_pkey_cntr);
    SWROCE_COPY(*attr, response, qkey_viol_cntr);
    SWROCE_COPY(*attr, response, pkey_tbl_len);
    SWROCE_COPY(*attr, response, lid);
    SWROCE_COPY(*attr, response, sm_lid);
    SWROCE_COPY(*attr, response, lmc);
    SWROCE_COPY(*attr, response, max_vl_num);
    SWROCE_COPY(*attr, response, sm_sl);
    SWROCE_COPY(*attr, response, subnet_timeout);
    SWROCE_COPY(*attr, response, init_type_reply);
    SWROCE_COPY(*attr, response, active_width);
    SWROCE_COPY(*attr, response, active_speed);
    SWROCE_COPY(*attr, response, phys_state);
    SWROCE_COPY(*attr, response, link_layer);
    SWROCE_COPY(*attr, response, flags);
    return 0;
}

int query_clock(ibv_context* /*context*/, ibv_values_ex* values) {
    if (values->comp_mask & ~uint32_t{IBV_VALUES_MASK_RAW_CLOCK}) return report(EINVAL);
    if (values->comp_mask && clock_gettime(CLOCK_MONOTONIC, &values->raw_clock)) return errno;
    return 0;
}

}  // namespace swroce
