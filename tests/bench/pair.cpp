// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A server and a client on two hosts of one byte order. They agree on the work over TCP, and
// compare digests of their buffers after each round of it.
#include <unistd.h>

#include <cstdio>

#include "commands.h"
#include "connect.h"
#include "socket.h"
#include "workload.h"

namespace {

constexpr uint64_t kGreeting = 0x7377726f63650002;
constexpr uint32_t kPort = 18600;
// The server cannot tell the client when a receive is back, so it keeps this many posted.
constexpr uint32_t kReceives = 1024;

// FNV-1a.
uint64_t digest(verbs::Bytes bytes) {
    uint64_t hash = 0xcbf29ce484222325;

    for (const uint8_t byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
    return hash;
}

Card exchange_cards(Side& side, const Socket& socket) {
    const Card mine = offer_qp(side);

    socket.put(mine);
    Card theirs = socket.get<Card>();
    accept_card(side, theirs);
    theirs.mtu = std::min(mine.mtu, theirs.mtu);
    return theirs;
}

void serve_one(const Socket& socket, const std::string& device, const std::string& ip) {
    if (socket.get<uint64_t>() != kGreeting) throw std::runtime_error("not a client of ours");
    Shape shape = socket.get<Shape>();
    std::optional<Receiver> receiver;

    shape.entries = std::max(shape.entries, kReceives);
    shape.validate();
    Side side(device, ip, shape);
    exchange_cards(side, socket);
    if (shape.opcode == IBV_WR_SEND) receiver.emplace(side);

    for (uint64_t total = 0; (total = socket.get<uint64_t>());) {
        if (shape.opcode == IBV_WR_RDMA_READ) verbs::fill(side.data());
        socket.put('r');
        if (receiver) receiver->await(total);
        socket.get<char>();
        socket.put(digest(side.data()));
    }
}

// Returns the nanoseconds that it took.
double run_round(const Side& side, const Socket& socket, uint64_t first, uint64_t end) {
    ibv_wc batch[Side::kBatch];

    if (side.shape.opcode != IBV_WR_RDMA_READ) verbs::fill(side.data());
    socket.put(end);
    socket.get<char>();

    const auto start = Clock::now();
    for (uint64_t posted = first, completed = first; completed < end;) {
        while (posted < end && posted - completed < side.shape.depth) side.post_request(posted++);
        completed += side.reap(batch);
    }
    const double elapsed = nanoseconds_since(start);

    socket.put('d');
    if (socket.get<uint64_t>() != digest(side.data()))
        throw std::runtime_error("wrong data arrived");
    return elapsed;
}

// The server may still be starting.
Socket reach(const Address& local, const Address& remote) {
    for (int tries = 0;; tries++) {
        try {
            return Socket::connect(local, remote);
        } catch (const std::system_error& error) {
            if (error.code().value() != ECONNREFUSED || tries == 150) throw;
        }
        usleep(200'000);
    }
}

}  // namespace

void serve(Arguments& arguments) {
    const std::string device = arguments.text("device"), ip = arguments.text("address");
    const Address local(ip, arguments.number("port", kPort));
    const uint32_t clients = arguments.number("clients", UINT32_MAX);

    arguments.finish();
    const Socket listener = Socket::listen(local);
    for (uint32_t i = 0; i < clients; i++) serve_one(listener.accept(), device, ip);
}

// The rounds grow until one lasts long enough, and that one is the result.
void be_client(Arguments& arguments) {
    const Shape shape = Shape::parse(arguments);
    const std::string device = arguments.text("device"), ip = arguments.text("address");
    const Address server(arguments.text("server"), arguments.number("port", kPort));
    const double wanted = arguments.number("milliseconds", 1000) * 1e6;

    arguments.finish();
    if (shape.qps > 1 || shape.xrc) throw std::invalid_argument("a client has one QP, of RC");
    Side side(device, ip, shape);
    const Socket socket = reach(Address(ip), server);
    socket.put(kGreeting);
    socket.put(shape);
    const Card card = exchange_cards(side, socket);

    uint64_t done = 0, operations = shape.depth;
    double elapsed = 0;
    while ((elapsed = run_round(side, socket, done, done + operations)) < wanted || !done) {
        done += operations;
        operations *= elapsed < wanted / 8 ? 8 : 2;
    }
    socket.put(uint64_t{0});
    printf("{\"operations\": %lu, \"ns_per_operation\": %.0f, \"path_mtu\": %d}\n", operations,
           elapsed / static_cast<double>(operations), 128 << card.mtu);
}
