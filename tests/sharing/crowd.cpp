// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "crowd.h"

#include <arpa/inet.h>

#include <sstream>

namespace verbs {
namespace {

constexpr int kDepth = 2;

int tcp_socket_in(const Host& host) {
    const Inside inside(host);

    return socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
}

}  // namespace

Crowd::Crowd(const Place& sender, const Place& receiver, size_t qps, ibv_wr_opcode opcode,
             size_t size)
    : poster_(opcode == IBV_WR_RDMA_READ ? receiver : sender),
      completions_(poster_.device.context(), static_cast<int>(qps * kDepth)),
      local_(poster_.device.pd(), size),
      remote_((&poster_ == &sender ? receiver : sender).device.pd(), size),
      request_{.opcode = opcode, .sges = {local_.sge()}, .remote = remote_.at(0)} {
    // In real time, an emulated CPU may be away for longer than the usual timeout.
    const uint8_t timeout = is_metered() ? 14 : 18;
    const Options options = {.mtu = IBV_MTU_4096, .depth = kDepth, .timeout = timeout};

    for (size_t i = 0; i < qps; i++)
        pairs_.emplace_back(poster_, &poster_ == &sender ? receiver : sender, options,
                            &completions_);
    for (request_.id = 0; request_.id < qps; request_.id++)
        for (int i = 0; i < kDepth; i++) pairs_[request_.id].a.post(request_);
    thread_ = std::jthread([this](const std::stop_token& stop) { keep_busy(stop); });
}

void Crowd::keep_busy(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
        while (const auto wc = completions_.poll()) {
            if (wc->status != IBV_WC_SUCCESS) status_ = wc->status;
            if (status_ != IBV_WC_SUCCESS || stop.stop_requested()) return;
            bytes_ += request_.sges[0].length;
            request_.id = wc->wr_id;
            pairs_[wc->wr_id].a.post(request_);
        }
        std::this_thread::sleep_for(1ms);
    }
}

void Crowd::require_alive() const {
    if (status_ != IBV_WC_SUCCESS) throw std::runtime_error(ibv_wc_status_str(status_));
}

TcpFlow::TcpFlow(const Host& sender, const Host& receiver, const std::string& address)
    : listener_(tcp_socket_in(receiver), "socket"), sender_(tcp_socket_in(sender), "socket") {
    const sockaddr_in to = {
        .sin_family = AF_INET, .sin_port = htons(5001), .sin_addr = {inet_addr(address.c_str())}};
    const auto* name = reinterpret_cast<const sockaddr*>(&to);

    check(bind(listener_, name, sizeof(to)), "bind");
    check(listen(listener_, 1), "listen");
    check(connect(sender_, name, sizeof(to)), "connect");
    writer_ = std::jthread([this] {
        const Memory bytes(64 * kKiB);

        while (send(sender_, bytes.all().data(), bytes.all().size(), MSG_NOSIGNAL) > 0) continue;
    });
    reader_ = std::jthread([this](const std::stop_token& stop) {
        const Descriptor peer(accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC), "accept");
        const Memory bytes(256 * kKiB);

        while (!stop.stop_requested()) {
            const ssize_t count = recv(peer, bytes.all().data(), bytes.all().size(), 0);

            if (count <= 0) return;
            received_ += count;
        }
    });
}

TcpFlow::~TcpFlow() {
    shutdown(sender_, SHUT_RDWR);
}

std::vector<double> figures(const Host& host, const Device& device, const std::string& name) {
    std::istringstream words(
        host.run("rdma -dd resource show qp link " + name_of(device) + "/1 type RC"));
    std::vector<double> values;

    for (std::string word; words >> word;)
        if (word == "drv_" + name) words >> values.emplace_back();
    if (values.empty()) throw std::runtime_error("no QP shows " + name);
    return values;
}

}  // namespace verbs
