// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "names.h"

#include <infiniband/verbs.h>
#include <rdma/swroce-abi.h>

#include <cstring>

#include "error.h"

namespace swroce {
namespace {

constexpr Name kVerbNames[] = {
    {SWROCE_VERB_OPEN_DEVICE, "open_device"},
    {SWROCE_VERB_ALLOC_PD, "alloc_pd"},
    {SWROCE_VERB_REG_MR, "reg_mr"},
    {SWROCE_VERB_REREG_MR, "rereg_mr"},
    {SWROCE_VERB_ALLOC_MR, "alloc_mr"},
    {SWROCE_VERB_ALLOC_MW, "alloc_mw"},
    {SWROCE_VERB_ALLOC_DM, "alloc_dm"},
    {SWROCE_VERB_ADVISE_MR, "advise_mr"},
    {SWROCE_VERB_OPEN_XRCD, "open_xrcd"},
    {SWROCE_VERB_CREATE_AH, "create_ah"},
    {SWROCE_VERB_CREATE_CQ, "create_cq"},
    {SWROCE_VERB_RESIZE_CQ, "resize_cq"},
    {SWROCE_VERB_CREATE_SRQ, "create_srq"},
    {SWROCE_VERB_MODIFY_SRQ, "modify_srq"},
    {SWROCE_VERB_CREATE_QP, "create_qp"},
    {SWROCE_VERB_MODIFY_QP, "modify_qp"},
    {SWROCE_VERB_ATTACH_MCAST, "attach_mcast"},
    {SWROCE_VERB_POST_SEND, "post_send"},
    {SWROCE_VERB_POST_RECV, "post_recv"},
    {SWROCE_VERB_POST_SRQ_RECV, "post_srq_recv"},
    {SWROCE_VERB_DEALLOC_PD, "dealloc_pd"},
    {SWROCE_VERB_DEREG_MR, "dereg_mr"},
    {SWROCE_VERB_DESTROY_CQ, "destroy_cq"},
    {SWROCE_VERB_DESTROY_SRQ, "destroy_srq"},
    {SWROCE_VERB_DESTROY_QP, "destroy_qp"},
};
static_assert(std::size(kVerbNames) == SWROCE_VERB_MAX);

constexpr Name kStatusNames[] = {
    {SWROCE_WC_RETRY_EXC_ERR, "retry-exceeded"},
    {SWROCE_WC_RNR_RETRY_EXC_ERR, "rnr-retry-exceeded"},
    {SWROCE_WC_REM_ACCESS_ERR, "remote-access"},
    {SWROCE_WC_REM_INV_REQ_ERR, "remote-invalid-request"},
    {SWROCE_WC_REM_OP_ERR, "remote-operation"},
    {SWROCE_WC_BAD_RESP_ERR, "bad-response"},
    {SWROCE_WC_LOC_LEN_ERR, "local-length"},
    {SWROCE_WC_LOC_PROT_ERR, "local-protection"},
    {SWROCE_WC_LOC_QP_OP_ERR, "local-qp-operation"},
    {SWROCE_WC_MW_BIND_ERR, "window-bind"},
};

constexpr Name kRequestNames[] = {
    {SWROCE_WR_WRITE, "WRITE"},
    {SWROCE_WR_WRITE_IMM, "WRITE_WITH_IMM"},
    {SWROCE_WR_SEND, "SEND"},
    {SWROCE_WR_SEND_IMM, "SEND_WITH_IMM"},
    {SWROCE_WR_READ, "READ"},
    {SWROCE_WR_CMP_SWAP, "CMP_AND_SWP"},
    {SWROCE_WR_FETCH_ADD, "FETCH_AND_ADD"},
    {SWROCE_WR_LOCAL_INV, "LOCAL_INV"},
    {SWROCE_WR_BIND_MW, "BIND_MW"},
    {SWROCE_WR_SEND_INV, "SEND_WITH_INV"},
    {SWROCE_WR_FLUSH, "FLUSH"},
    {SWROCE_WR_ATOMIC_WRITE, "ATOMIC_WRITE"},
    {16, "REG_MR"},
};

// By the low five bits of a BTH's opcode.
constexpr Name kPacketNames[] = {
    {0x00, "SEND"},          {0x01, "SEND"},          {0x02, "SEND"},
    {0x03, "SEND"},          {0x04, "SEND"},          {0x05, "SEND"},
    {0x06, "WRITE"},         {0x07, "WRITE"},         {0x08, "WRITE"},
    {0x09, "WRITE"},         {0x0a, "WRITE"},         {0x0b, "WRITE"},
    {0x0c, "READ"},          {0x0d, "READ_RESPONSE"}, {0x0e, "READ_RESPONSE"},
    {0x0f, "READ_RESPONSE"}, {0x10, "READ_RESPONSE"}, {0x11, "ACK"},
    {0x12, "ATOMIC_ACK"},    {0x13, "CMP_AND_SWP"},   {0x14, "FETCH_AND_ADD"},
    {0x16, "SEND_WITH_INV"}, {0x17, "SEND_WITH_INV"}, {0x1c, "FLUSH"},
    {0x1d, "ATOMIC_WRITE"},
};

constexpr Name kStateNames[] = {
    {IBV_QPS_RESET, "RESET"}, {IBV_QPS_INIT, "INIT"}, {IBV_QPS_RTR, "RTR"}, {IBV_QPS_RTS, "RTS"},
    {IBV_QPS_SQD, "SQD"},     {IBV_QPS_SQE, "SQE"},   {IBV_QPS_ERR, "ERR"},
};

constexpr Name kServiceNames[] = {{0x00, "RC"}, {0x20, "UC"}, {0x60, "UD"}, {0xa0, "XRC"}};

constexpr Name kRightNames[] = {
    {IBV_ACCESS_LOCAL_WRITE, "LOCAL_WRITE"},
    {IBV_ACCESS_REMOTE_WRITE, "REMOTE_WRITE"},
    {IBV_ACCESS_REMOTE_READ, "REMOTE_READ"},
    {IBV_ACCESS_REMOTE_ATOMIC, "REMOTE_ATOMIC"},
    {IBV_ACCESS_MW_BIND, "MW_BIND"},
    {1 << 8, "FLUSH_GLOBAL"},
    {1 << 9, "FLUSH_PERSISTENT"},
};

#define ATTRIBUTE(name) \
    { name, #name }
constexpr Name kAttributeNames[] = {
    ATTRIBUTE(IBV_QP_STATE),
    ATTRIBUTE(IBV_QP_CUR_STATE),
    ATTRIBUTE(IBV_QP_EN_SQD_ASYNC_NOTIFY),
    ATTRIBUTE(IBV_QP_ACCESS_FLAGS),
    ATTRIBUTE(IBV_QP_PKEY_INDEX),
    ATTRIBUTE(IBV_QP_PORT),
    ATTRIBUTE(IBV_QP_QKEY),
    ATTRIBUTE(IBV_QP_AV),
    ATTRIBUTE(IBV_QP_PATH_MTU),
    ATTRIBUTE(IBV_QP_TIMEOUT),
    ATTRIBUTE(IBV_QP_RETRY_CNT),
    ATTRIBUTE(IBV_QP_RNR_RETRY),
    ATTRIBUTE(IBV_QP_RQ_PSN),
    ATTRIBUTE(IBV_QP_MAX_QP_RD_ATOMIC),
    ATTRIBUTE(IBV_QP_MIN_RNR_TIMER),
    ATTRIBUTE(IBV_QP_SQ_PSN),
    ATTRIBUTE(IBV_QP_MAX_DEST_RD_ATOMIC),
    ATTRIBUTE(IBV_QP_PATH_MIG_STATE),
    ATTRIBUTE(IBV_QP_DEST_QPN),
};
#undef ATTRIBUTE

}  // namespace

constinit const Names kVerbs = kVerbNames, kStatuses = kStatusNames, kRequests = kRequestNames,
                      kPackets = kPacketNames, kStates = kStateNames, kServices = kServiceNames,
                      kRights = kRightNames, kQpAttributes = kAttributeNames;

std::string word_for(Names names, uint64_t number) {
    for (const Name& name : names)
        if (name.number == number) return name.word;
    return std::to_string(number);
}

std::string words_for(Names names, uint64_t mask) {
    std::string words;
    for (const Name& name : names)
        if (mask & name.number) words += (words.empty() ? "" : " and ") + std::string(name.word);
    return words.empty() ? "none" : words;
}

std::string errno_name(uint64_t number) {
    const char* name = strerrorname_np(static_cast<int>(number));
    return name ? name : std::to_string(number);
}

uint32_t number_for(Names names, const std::string& word, const std::string& what) {
    std::string choices;
    for (const Name& name : names) {
        if (word == name.word) return name.number;
        choices += choices.empty() ? "" : &name == &names.back() ? " or " : ", ";
        choices += name.word;
    }
    throw UsageError(what + " must be " + choices + ", not '" + word + "'");
}

}  // namespace swroce
