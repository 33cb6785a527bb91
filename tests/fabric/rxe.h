// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// rxe on a link to host b. It works only in the initial namespace.
#pragma once

#include "impairments.h"

namespace verbs {

constexpr int kRxe = 900;

class RxeTest : public NetworkTest {
protected:
    RxeTest() : rxe((build(), kRxe)), ours(b.add_device()) {}
    ~RxeTest() override { run("nft flush ruleset"); }

    void build() const {
        run("ip -batch -", veth("wire", b, "wire") + addressed(1));
        b.ip(addressed(2));
        for (const Addresses& ends : kOnLink) b.greet(ends.a);
        on_both(kOneByOne);
        run("rdma link add swr" + std::to_string(kRxe) + " type rxe netdev wire");
    }

    // rxe's device cannot go while it is open.
    void TearDown() override {}
    static void TearDownTestSuite() { await_no_devices(); }

    void on_both(const std::string& command, const std::string& input = "") const {
        run(command, input);
        b.run(command, input);
    }

    Device rxe;
    Device ours;
};

}  // namespace verbs
