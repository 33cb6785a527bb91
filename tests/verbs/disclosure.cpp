// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What the kernel hands to a program, or puts on the wire, holds nothing of anyone else's.
#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/swroce-abi.h>

#include <algorithm>
#include <cstring>

#include "fixture.h"
#include "support/rings.h"
#include "support/system.h"

namespace verbs {
namespace {

using Disclosure = VerbsTest;

constexpr uint8_t kDirt = 0xd6;

template <class T>
Bytes bytes_of(T& object) {
    return {reinterpret_cast<uint8_t*>(&object), sizeof(object)};
}

// The second round's pages are, as a rule, those that the first has just given back.
TEST_F(Disclosure, ArenasStartBlank) {
    for (const int entries : {1, 1, 5000, 5000}) {
        const Device device(0);
        const Completions queue(device.context(), entries);
        const std::vector<Bytes> arenas = ring_mappings();

        ASSERT_EQ(arenas.size(), 1U);
        EXPECT_TRUE(blank(arenas[0])) << entries;
        std::ranges::fill(arenas[0].subspan(sizeof(swroce_ring)), kDirt);
    }
}

TEST_F(Disclosure, CompletionsHoldOnlyTheirFields) {
    const Completions queue(near.context(), 16);
    const Bytes arena = ring_mappings().at(0);
    const std::span entries(reinterpret_cast<swroce_cqe*>(&arena[sizeof(swroce_ring)]), 6);

    memset(entries.data(), kDirt, entries.size_bytes());
    const Link reliable(near, near, {.completions = &queue});
    const Link datagrams(near, near, {.type = IBV_QPT_UD, .completions = &queue});
    const Ah ah = near.address_of(near.gid(Family::kIpv4));

    for (const Link* link : {&reliable, &datagrams}) link->b.receive({local.sge(100, 100)}, 7);
    reliable.a.post({.sges = {local.sge(0, 8)}, .id = 7});
    datagrams.a.post({.id = 7, .ah = ah.get(), .qpn = datagrams.b.number()});
    for (int i = 0; i < 4; i++) ASSERT_EQ(queue.next().status, IBV_WC_SUCCESS);
    reliable.a.move(IBV_QPS_ERR);
    reliable.a.receive({}, 7);
    reliable.a.post({.id = 7});
    for (int i = 0; i < 2; i++) ASSERT_TRUE(failed(queue.next(), IBV_WC_WR_FLUSH_ERR, 7));

    // A kernel user's entries have a pointer where these have reserved1.
    for (swroce_cqe& entry : entries) {
        ASSERT_EQ(entry.wr_id, 7U);
        EXPECT_EQ(entry.imm_data | entry.traits | entry.first_slot | entry.timestamp, 0U);
        EXPECT_EQ(entry.vendor_err, entry.status ? SWROCE_REASON_FLUSHED : SWROCE_REASON_NONE);
        EXPECT_TRUE(blank(bytes_of(entry.reserved1)));
    }
}

// Runs a command past the provider. Its response has more room than it needs, which must not be
// filled with whatever lies next to it in the kernel. Returns the handle and the driver's part.
template <class Core, class Driver, class Command>
std::pair<uint32_t, Driver> respond(const Device& device, uint32_t number, Command command,
                                    size_t driver_input = 0) {
    constexpr size_t kSpare = 64;
    std::vector<uint8_t> response(sizeof(Core) + sizeof(Driver) + kSpare, kDirt);
    std::vector<uint8_t> request(sizeof(ib_uverbs_cmd_hdr) + sizeof(command) + driver_input);
    const ib_uverbs_cmd_hdr header = {number, static_cast<uint16_t>(request.size() / 4),
                                      static_cast<uint16_t>(response.size() / 4)};
    std::pair<uint32_t, Driver> result;

    command.response = reinterpret_cast<uintptr_t>(response.data());
    memcpy(request.data(), &header, sizeof(header));
    memcpy(&request[sizeof(header)], &command, sizeof(command));
    check(write(device.context()->cmd_fd, request.data(), request.size()) < 0 ? -1 : 0, "write");
    EXPECT_EQ(std::count(response.end() - kSpare, response.end(), kDirt), ssize_t{kSpare});
    memcpy(&result.first, response.data(), sizeof(result.first));
    memcpy(&result.second, &response[sizeof(Core)], sizeof(Driver));
    return result;
}

void expect_plain(const swroce_ring_info& ring, uint32_t entries) {
    EXPECT_EQ(ring.entries, entries);
    EXPECT_EQ(ring.reserved, 0U);
    EXPECT_EQ((ring.arena_id | ring.mmap_offset | ring.mmap_size) >> 32, 0U) << "an address";
}

// The objects last until the context is closed.
TEST_F(Disclosure, ResponsesHoldOnlyTheirFields) {
    const uint32_t pd = respond<ib_uverbs_alloc_pd_resp, uint32_t>(near, IB_USER_VERBS_CMD_ALLOC_PD,
                                                                   ib_uverbs_alloc_pd{})
                            .first;
    const auto [cq, for_cq] = respond<ib_uverbs_create_cq_resp, swroce_create_cq_resp>(
        near, IB_USER_VERBS_CMD_CREATE_CQ, ib_uverbs_create_cq{.cqe = 8, .comp_channel = -1},
        sizeof(swroce_create_cq_cmd));
    const auto [srq, for_srq] = respond<ib_uverbs_create_srq_resp, swroce_create_srq_resp>(
        near, IB_USER_VERBS_CMD_CREATE_SRQ, ib_uverbs_create_srq{.pd_handle = pd, .max_wr = 4});
    auto [qp, for_qp] = respond<ib_uverbs_create_qp_resp, swroce_create_qp_resp>(
        near, IB_USER_VERBS_CMD_CREATE_QP,
        ib_uverbs_create_qp{.pd_handle = pd,
                            .send_cq_handle = cq,
                            .recv_cq_handle = cq,
                            .srq_handle = srq,
                            .max_send_wr = 2,
                            .qp_type = IBV_QPT_RC,
                            .is_srq = 1});
    ib_uverbs_create_ah ah = {.pd_handle = pd, .attr = {.is_global = 1, .port_num = 1}};
    const ibv_ah_attr path = near.path_to(far.gid(Family::kIpv4));

    expect_plain(for_cq.ring, 8);
    expect_plain(for_srq.ring, 4);
    expect_plain(for_qp.sq, 2);
    EXPECT_TRUE(blank(bytes_of(for_qp.rq)));

    memcpy(ah.attr.grh.dgid, path.grh.dgid.raw, sizeof(ah.attr.grh.dgid));
    ah.attr.grh.sgid_index = path.grh.sgid_index;
    const auto [handle, for_ah] = respond<ib_uverbs_create_ah_resp, swroce_create_ah_resp>(
        near, IB_USER_VERBS_CMD_CREATE_AH, ah);
    EXPECT_EQ(for_ah.id >> 24, 0U);
    EXPECT_EQ(for_ah.reserved, 0U);
}

TEST_F(Disclosure, GrhIsZeroBeforeAnIpv4Header) {
    const Link link(near, far, {.type = IBV_QPT_UD});
    const Ah ah = near.address_of(far.gid(Family::kIpv4));

    fill(remote.part(0, 40));
    link.b.receive({remote.sge()});
    link.a.post({.ah = ah.get(), .qpn = link.b.number()});
    ASSERT_TRUE(succeeded(link.b.next(), IBV_WC_RECV));
    EXPECT_TRUE(blank(remote.part(0, 20)));
}

// The pad of the next IPv4 packet for a QP.
std::vector<uint8_t> next_pad(int capture, uint32_t qpn) {
    constexpr size_t kBth = 28;
    constexpr size_t kIcrcSize = 4;

    for (;;) {
        uint8_t packet[2048];

        await_readable(capture, "waiting for a packet");
        const ssize_t length = recv(capture, packet, sizeof(packet), 0);
        const uint8_t* bth = &packet[kBth];

        check(length < 0 ? -1 : 0, "recv");
        if (length < 44 || (bth[5] << 16 | bth[6] << 8 | bth[7]) != static_cast<int>(qpn)) continue;
        const uint8_t* end = &packet[length - kIcrcSize];
        return {end - (bth[1] >> 4 & 3), end};
    }
}

// Packets are built in recycled pages, each short one where the last has been, and no byte of
// the longer ones before it, or of its source, is zero. UC resends nothing.
TEST_F(Disclosure, PadIsZero) {
    const Link link(near, far, {.type = IBV_QPT_UC});
    const Descriptor capture(socket(AF_PACKET, SOCK_DGRAM, 0), "socket");
    const sockaddr_ll where = {.sll_family = AF_PACKET,
                               .sll_protocol = htons(ETH_P_IP),
                               .sll_ifindex = static_cast<int>(if_nametoindex("veth1"))};

    ASSERT_EQ(bind(capture, reinterpret_cast<const sockaddr*>(&where), sizeof(where)), 0);
    fill(local.all());
    for (const size_t size : {1024, 1023, 514, 301, 200, 199, 102, 61, 3, 2, 1}) {
        ASSERT_TRUE(succeeded(link.a.run(write_to(remote.at(0), size)), IBV_WC_RDMA_WRITE));
        EXPECT_EQ(next_pad(capture, link.b.number()), std::vector<uint8_t>(-size & 3)) << size;
    }
}

}  // namespace
}  // namespace verbs
