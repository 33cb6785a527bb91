// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "connection.h"

#include <cstring>

namespace verbs {
namespace {

void require_success(const ibv_wc& wc) {
    if (wc.status != IBV_WC_SUCCESS) throw std::runtime_error(ibv_wc_status_str(wc.status));
}

Process start(const Host& host, const std::string& command) {
    const Inside inside(host);

    return Process(command);
}

}  // namespace

ibv_gid Place::gid() const {
    return parse_gid(address.find(':') == std::string::npos ? "::ffff:" + address : address);
}

std::optional<int> Place::gid_index(int skip) const {
    const ibv_gid wanted = gid();
    ibv_gid_entry entries[32];
    const ssize_t count = ibv_query_gid_table(device.context(), entries, std::size(entries), 0);

    check(count < 0 ? static_cast<int>(-count) : 0, "ibv_query_gid_table");
    for (ssize_t i = 0; i < count; i++)
        if (entries[i].gid_type == type &&
            !memcmp(entries[i].gid.raw, wanted.raw, sizeof(wanted)) && !skip--)
            return entries[i].gid_index;
    return std::nullopt;
}

ibv_ah_attr Place::path_to(const Place& other, ibv_global_route header) const {
    await("the GID " + address, [&] {
        const auto index = gid_index();

        header.sgid_index = index.value_or(0);
        return index.has_value();
    });
    header.dgid = other.gid();
    return {.grh = header, .is_global = 1, .port_num = 1};
}

std::string sysfs_of(const Device& device) {
    return std::string("/sys/class/infiniband/") + device.context()->device->name;
}

uint64_t counter(const Device& device, const std::string& name) {
    const std::string folder = sysfs_of(device) + "/ports/1/hw_counters/";

    write_text(folder + "lifespan", "0");
    // Even so, a reading stays valid until the next tick.
    usleep(20'000);
    return std::stoull(read_text(folder + name));
}

ibv_port_attr port_of(const Device& device) {
    ibv_port_attr attr = {};

    check(ibv_query_port(device.context(), 1, &attr), "ibv_query_port");
    return attr;
}

int try_path(const Endpoint& qp, const Endpoint& peer, const ibv_ah_attr& path,
             const Options& options) {
    ibv_qp_attr attr = {.qp_state = IBV_QPS_RTR,
                        .path_mtu = options.mtu,
                        .rq_psn = options.psn,
                        .dest_qp_num = peer.number(),
                        .ah_attr = path,
                        .max_dest_rd_atomic = options.reads,
                        .min_rnr_timer = options.rnr_timer};
    int mask = IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;

    if (options.type == IBV_QPT_RC) mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
    return ibv_modify_qp(qp.qp(), &attr, mask);
}

void connect_qp(const Endpoint& qp, const Endpoint& peer, const ibv_ah_attr& path,
                const Options& options) {
    int error = 0;

    qp.to_init();
    // The core gives a neighbour one second to answer, and a new link may take longer.
    await("a neighbour", [&] {
        error = try_path(qp, peer, path, options);
        return error != ETIMEDOUT;
    });
    check(error, "moving to RTR");
    qp.to_rts();
}

void start_datagrams(const Endpoint& qp) {
    qp.to_init();
    qp.move(IBV_QPS_RTR);
    qp.to_rts();
}

Connection::Connection(const Place& from, const Place& to, const Options& options,
                       const ibv_global_route& header)
    : a(from.device, options),
      b(to.device, options),
      local(from.device.pd(), kSize),
      remote(to.device.pd(), kSize) {
    connect_qp(a, b, from.path_to(to, header), options);
    connect_qp(b, a, to.path_to(from, header), options);
}

void Connection::transfer(size_t size) const {
    for (const auto opcode : {IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ}) {
        fill((opcode == IBV_WR_RDMA_READ ? remote : local).part(0, size));
        if (opcode == IBV_WR_SEND) b.receive({remote.sge()});
        require_success(
            a.run({.opcode = opcode, .sges = {local.sge(0, size)}, .remote = remote.at(0)}));
        if (opcode == IBV_WR_SEND) require_success(b.next());
        if (!same(local.part(0, size), remote.part(0, size)))
            throw std::runtime_error("the bytes differ");
    }
}

ibv_wc_status Connection::write(size_t size) const {
    fill(local.part(0, size));
    return a
        .run({.opcode = IBV_WR_RDMA_WRITE, .sges = {local.sge(0, size)}, .remote = remote.at(0)})
        .status;
}

Traffic::Traffic(const std::vector<const Connection*>& connections)
    : thread_([this, connections](const std::stop_token& stop) {
          try {
              for (; !stop.stop_requested(); rounds_++)
                  for (const Connection* connection : connections) connection->transfer(32 * kKiB);
          } catch (const std::exception& error) {
              failure_ = error.what();
              failed_ = true;
          }
      }) {
    flows();
}

void Traffic::flows() const {
    const uint64_t goal = rounds_ + 2;

    await("traffic", [&] { return failed_ || rounds_ >= goal; });
    if (failed_) throw std::runtime_error("the traffic failed: " + failure_);
}

std::string Traffic::await_failure() const {
    await("the traffic to fail", [&] { return failed_.load(); });
    return failure_;
}

void rping(const Host& client, const std::string& from, const Host& server, const std::string& to) {
    const std::string command = "rping -V -S 20001 -C 3 -a " + to;
    Process listener = start(server, command + " -s");

    await("rping to listen", [&] {
        return server.run("rdma resource show cm_id").find("LISTEN") != std::string::npos;
    });
    // rping can exit with 0 after a broken connection.
    const std::string output = client.run(command + " -c -v -I " + from);
    if (output.find("ping data: rdma-ping-2:") == std::string::npos)
        throw std::runtime_error("rping stopped early: " + output.substr(0, 200));
    listener.finish();
}

}  // namespace verbs
