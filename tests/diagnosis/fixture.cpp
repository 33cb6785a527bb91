// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "fixture.h"

#include <cstdio>
#include <sstream>

namespace verbs {

std::string output_of(const std::string& command) {
    FILE* pipe = check(popen(command.c_str(), "re"), "popen");
    std::string text;

    for (int c; (c = fgetc(pipe)) != EOF;) text += static_cast<char>(c);
    if (pclose(pipe)) throw std::runtime_error("failed: " + command + "\n" + text);
    return text;
}

std::string hex(uint64_t number) {
    return (std::ostringstream() << "0x" << std::hex << number).str();
}

testing::AssertionResult has(const std::string& text, const std::string& part) {
    if (text.find(part) != std::string::npos) return testing::AssertionSuccess() << text;
    return testing::AssertionFailure() << "no \"" << part << "\" in:\n" << text;
}

testing::AssertionResult failed_for(const ibv_wc& wc, ibv_wc_status status, swroce_reason reason) {
    if (wc.status == status && wc.vendor_err == reason) return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << "request " << wc.wr_id << " ended with \"" << ibv_wc_status_str(wc.status)
           << "\" and reason " << wc.vendor_err << ", not " << reason;
}

std::string why(const Endpoint& endpoint) {
    std::istringstream lines(output_of("exec swroce why"));
    const std::string mark = "] QP " + std::to_string(endpoint.number()) + ": ";
    std::string own;

    for (std::string line; std::getline(lines, line);)
        if (line.find(mark) != std::string::npos) own += line + "\n";
    return own;
}

std::string latest_why() {
    const std::string all = output_of("exec swroce why");

    return all.substr(all.rfind('\n', all.size() - 2) + 1);
}

int try_rtr(const Endpoint& endpoint, const Endpoint& peer, const ibv_ah_attr& path,
            const std::function<void(ibv_qp_attr&, int&)>& change) {
    ibv_qp_attr attr = {.qp_state = IBV_QPS_RTR,
                        .path_mtu = IBV_MTU_1024,
                        .rq_psn = Options().psn,
                        .dest_qp_num = peer.number(),
                        .ah_attr = path,
                        .max_dest_rd_atomic = 16};
    int mask = IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
               IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;

    if (endpoint.state() == IBV_QPS_RESET) endpoint.to_init();
    change(attr, mask);
    return ibv_modify_qp(endpoint.qp(), &attr, mask);
}

}  // namespace verbs
