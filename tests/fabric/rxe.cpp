// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// rxe at the other end of a bad link.
#include "rxe.h"

namespace verbs {
namespace {

class AgainstRxe : public RxeTest {
protected:
    void both_directions(const Addresses& ends = kOnLink[0]) const {
        const Place theirs{rxe, ends.a}, mine{ours, ends.b};
        const Options options = {.timeout = 15};

        EXPECT_NO_THROW(mixed_traffic(Connection(mine, theirs, options), 2)) << "we request";
        EXPECT_NO_THROW(mixed_traffic(Connection(theirs, mine, options), 2)) << "rxe requests";
        EXPECT_EQ(counter(ours, "rx_icrc_errors"), 0U);
    }
};

TEST_F(AgainstRxe, LossReorderingMarksAndGro) {
    {
        SCOPED_TRACE("GRO");
        b.run("ethtool -K wire gro on");
        // Lets packets queue up, as they do on a NIC's ring.
        run("tc qdisc add dev wire root netem slot 5ms 5ms");
        for (const Addresses& ends : kOnLink) {
            const uint64_t merged = counter(ours, "rx_packets") - counter(ours, "rx_batches");

            both_directions(ends);
            EXPECT_GT(counter(ours, "rx_packets") - counter(ours, "rx_batches"), merged);
        }
        run("tc qdisc del dev wire root");
    }
    {
        SCOPED_TRACE("marks");
        on_both("nft -f -", rule("input", "ip ecn set ce"));
        both_directions();
        EXPECT_GT(counter(ours, "np_cnp_sent"), 0U);
        on_both("nft flush ruleset");
    }
    {
        SCOPED_TRACE("loss");
        on_both("nft -f -", rule("input", "numgen random mod 50 == 0 drop"));
        both_directions();
        EXPECT_GT(counter(ours, "packet_seq_err"), 0U);
        EXPECT_GT(counter(ours, "out_of_sequence"), 0U);
        on_both("nft flush ruleset");
    }
    {
        SCOPED_TRACE("reordering");
        const uint64_t early = counter(ours, "out_of_sequence");
        const std::string reorder = "tc qdisc add dev wire root netem delay 2ms reorder 5%";

        run(reorder);
        both_directions();
        EXPECT_GT(counter(ours, "out_of_sequence"), early);

        // Not the other way: rxe fails its QP if any ACK is late enough to fall inside a READ.
        b.run(reorder);
        mixed_traffic(Connection({ours, kOnLink[0].b}, {rxe, kOnLink[0].a}, {.timeout = 15}), 2);
    }
}

}  // namespace
}  // namespace verbs
