// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// An MPI job in which every rank checks every word that it receives.
#include <mpi.h>

#include <cstdint>
#include <iostream>
#include <string_view>
#include <vector>

namespace {

using Words = std::vector<std::uint64_t>;

// From an inline send, through the eager protocols, to a rendezvous of 1 MiB.
constexpr int message_sizes[] = {1, 100, 1001, 8192, 131072};
constexpr int block_size = 8191;

// Differs for each pair of ranks, each size and each position.
Words pattern(int from, int to, int size) {
    Words words(size);
    std::uint64_t state = (std::uint64_t(from) << 48) + (std::uint64_t(to) << 32) + size;

    for (auto& word : words) word = state = state * 6364136223846793005U + 1442695040888963407U;
    return words;
}

class Job {
public:
    Job() {
        MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
        MPI_Comm_size(MPI_COMM_WORLD, &ranks_);
    }

    void ring() const {
        for (const int size : message_sizes) {
            Words received(size);

            MPI_Sendrecv(pattern(rank_, next(), size).data(), size, MPI_UINT64_T, next(), 0,
                         received.data(), size, MPI_UINT64_T, previous(), 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
            verify("ring", received == pattern(previous(), rank_, size));
        }
    }

    void broadcast() const {
        const Words expected = pattern(0, 0, block_size);
        Words words = rank_ == 0 ? expected : Words(block_size);

        MPI_Bcast(words.data(), block_size, MPI_UINT64_T, 0, MPI_COMM_WORLD);
        verify("broadcast", words == expected);
    }

    void all_reduce() const {
        Words result(block_size);
        Words expected(block_size);

        MPI_Allreduce(pattern(rank_, 0, block_size).data(), result.data(), block_size, MPI_UINT64_T,
                      MPI_BXOR, MPI_COMM_WORLD);
        for (int other = 0; other < ranks_; other++) {
            const Words part = pattern(other, 0, block_size);

            for (int i = 0; i < block_size; i++) expected[i] ^= part[i];
        }
        verify("all-reduce", result == expected);
    }

    void all_to_all() const {
        Words sent;
        Words expected;

        for (int other = 0; other < ranks_; other++) {
            const Words out = pattern(rank_, other, block_size);
            const Words in = pattern(other, rank_, block_size);

            sent.insert(sent.end(), out.begin(), out.end());
            expected.insert(expected.end(), in.begin(), in.end());
        }
        Words received(expected.size());
        MPI_Alltoall(sent.data(), block_size, MPI_UINT64_T, received.data(), block_size,
                     MPI_UINT64_T, MPI_COMM_WORLD);
        verify("all-to-all", received == expected);
    }

    void report() const {
        std::cout << "rank " << rank_ << " of " << ranks_ << ": all results right\n";
    }

private:
    [[nodiscard]] int next() const { return (rank_ + 1) % ranks_; }
    [[nodiscard]] int previous() const { return (rank_ + ranks_ - 1) % ranks_; }

    void verify(std::string_view step, bool right) const {
        if (right) return;
        std::cerr << "rank " << rank_ << ": wrong data in " << step << '\n';
        MPI_Abort(MPI_COMM_WORLD, 1);
    }

    int rank_ = 0;
    int ranks_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);

    const Job job;
    job.ring();
    job.broadcast();
    job.all_reduce();
    job.all_to_all();
    job.report();

    MPI_Finalize();
}
