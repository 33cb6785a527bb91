// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// One rank of an allreduce by Gloo on its host's first device. It checks every word of the sum.
#include <gloo/allreduce_ring_chunked.h>
#include <gloo/rendezvous/context.h>
#include <gloo/rendezvous/file_store.h>
#include <gloo/transport/ibverbs/device.h>

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr int kWords = 131072;
constexpr int kRounds = 3;
constexpr int kIpv4Gid = 1;
constexpr std::chrono::minutes kPatience{2};

uint64_t word(int rank, int round, int index) {
    return (uint64_t(index) * kRounds + round + 1) * (6364136223846793005U + uint64_t(rank) * 2);
}

void run(int rank, int ranks, const std::string& folder) {
    auto device =
        gloo::transport::ibverbs::CreateDevice({.name = "", .port = 1, .index = kIpv4Gid});
    gloo::rendezvous::FileStore store(folder);
    const auto context = std::make_shared<gloo::rendezvous::Context>(rank, ranks);
    std::vector<uint64_t> words(kWords);

    context->setTimeout(kPatience);
    context->connectFullMesh(store, device);

    gloo::AllreduceRingChunked<uint64_t> allreduce(context, {words.data()}, kWords);

    for (int round = 0; round < kRounds; round++) {
        for (int i = 0; i < kWords; i++) words[i] = word(rank, round, i);
        allreduce.run();
        for (int i = 0; i < kWords; i++) {
            uint64_t sum = 0;

            for (int other = 0; other < ranks; other++) sum += word(other, round, i);
            if (words[i] != sum)
                throw std::runtime_error("word " + std::to_string(i) + " is wrong");
        }
    }
    std::cout << "rank " << rank << " of " << ranks << ": all results right" << std::endl;

    // Gloo never waits for its last notifications, and its destructors abort if one is still out.
    store.set("done" + std::to_string(rank), {'y'});
    for (int other = 0; other < ranks; other++)
        store.wait({"done" + std::to_string(other)}, kPatience);
    std::_Exit(0);
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 4) throw std::runtime_error("usage: gloo-check RANK RANKS FOLDER");
    run(std::stoi(argv[1]), std::stoi(argv[2]), argv[3]);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
