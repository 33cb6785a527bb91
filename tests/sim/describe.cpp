// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "describe.h"

#include <map>

namespace sim {
namespace {

using Names = std::map<u32, std::string>;
using std::to_string;

// By number, so that a wrong constant in wire/ shows as a wrong word.
std::string operation_name(const swr_pkt& pkt) {
    static const Names operations = {
        {0, "SEND_FIRST"},      {1, "SEND_MIDDLE"},      {2, "SEND_LAST"},
        {3, "SEND_LAST_IMM"},   {4, "SEND_ONLY"},        {5, "SEND_ONLY_IMM"},
        {6, "WRITE_FIRST"},     {7, "WRITE_MIDDLE"},     {8, "WRITE_LAST"},
        {9, "WRITE_LAST_IMM"},  {10, "WRITE_ONLY"},      {11, "WRITE_ONLY_IMM"},
        {12, "READ"},           {13, "READ_RESP_FIRST"}, {14, "READ_RESP_MIDDLE"},
        {15, "READ_RESP_LAST"}, {16, "READ_RESP_ONLY"},  {18, "ATOMIC_ACK"},
        {19, "CMP_SWAP"},       {20, "FETCH_ADD"},       {22, "SEND_LAST_INV"},
        {23, "SEND_ONLY_INV"},  {28, "FLUSH"},           {29, "ATOMIC_WRITE"},
    };
    static const Names syndromes = {
        {0x1f, "ACK"},        {0x60, "NAK_SEQUENCE"},  {0x61, "NAK_INVALID"},
        {0x62, "NAK_ACCESS"}, {0x63, "NAK_OPERATION"},
    };

    if (pkt.opcode == 0x81) return "CNP";
    if (pkt.opcode != 17) return operations.at(pkt.opcode % 32);
    if (pkt.syndrome / 32 == 1) return "RNR(" + to_string(pkt.syndrome % 32) + ")";
    return syndromes.at(pkt.syndrome);
}

}  // namespace

std::string describe(const swr_pkt& pkt, u32 first_psn) {
    if (pkt.op.kind == SWR_KIND_CNP) return operation_name(pkt);

    std::string text = operation_name(pkt) + " " + to_string(swr_psn_diff(pkt.psn, first_psn));

    if (pkt.ack_req) text += "!";
    if (pkt.op.kind == SWR_KIND_READ) text += " for " + to_string(pkt.dma_len);
    if (pkt.op.kind == SWR_KIND_ATOMIC_ACK) text += " was " + to_string(pkt.value);
    return text;
}

std::string describe(const swroce_cqe& cqe) {
    static const Names statuses = {
        {SWROCE_WC_SUCCESS, "ok"},
        {SWROCE_WC_LOC_LEN_ERR, "LOC_LEN"},
        {SWROCE_WC_LOC_QP_OP_ERR, "LOC_QP_OP"},
        {SWROCE_WC_LOC_PROT_ERR, "LOC_PROT"},
        {SWROCE_WC_FLUSH_ERR, "flushed"},
        {SWROCE_WC_MW_BIND_ERR, "MW_BIND"},
        {SWROCE_WC_BAD_RESP_ERR, "BAD_RESP"},
        {SWROCE_WC_REM_INV_REQ_ERR, "REM_INV_REQ"},
        {SWROCE_WC_REM_ACCESS_ERR, "REM_ACCESS"},
        {SWROCE_WC_REM_OP_ERR, "REM_OP"},
        {SWROCE_WC_RETRY_EXC_ERR, "RETRY_EXC"},
        {SWROCE_WC_RNR_RETRY_EXC_ERR, "RNR_RETRY_EXC"},
    };
    return to_string(cqe.wr_id) + " " + statuses.at(cqe.status);
}

std::string describe(swr_event event) {
    static const Names events = {
        {SWR_EVENT_ESTABLISHED, "ESTABLISHED"},
        {SWR_EVENT_DRAINED, "DRAINED"},
        {SWR_EVENT_REQUEST_ERROR, "REQUEST_ERROR"},
        {SWR_EVENT_ACCESS_ERROR, "ACCESS_ERROR"},
        {SWR_EVENT_FATAL, "FATAL"},
        {SWR_EVENT_LAST_WQE, "LAST_WQE"},
    };
    return events.at(event);
}

}  // namespace sim
