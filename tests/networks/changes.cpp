// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The netdev changes, or goes, under a device.
#include <sys/wait.h>

#include <chrono>
#include <csignal>

#include "fixture.h"

namespace verbs {
namespace {

class Changes : public PairTest {
protected:
    // GID events come at their own pace, between the others.
    ibv_event_type next_port_event() const {
        for (;;)
            if (const auto type = near.next_event().event_type; type != IBV_EVENT_GID_CHANGE)
                return type;
    }

    // A new veth reports its carrier a moment late.
    void SetUp() override {
        connect(kOnLink[1]).transfer(1);
        await("the port", [&] { return port_of(near).state == IBV_PORT_ACTIVE; });
        while (near.has_event()) near.next_event();
    }
};

TEST_F(Changes, PortFollowsLinkAndCarrier) {
    constexpr int kPolling = 2, kDisabled = 3, kLinkUp = 5;

    for (const Host* host : {&a, &b}) {
        host->set_up("wire", false);
        EXPECT_EQ(next_port_event(), IBV_EVENT_PORT_ERR);
        EXPECT_EQ(port_of(near).state, IBV_PORT_DOWN);
        EXPECT_EQ(port_of(near).phys_state, host == &a ? kDisabled : kPolling);

        host->set_up("wire", true);
        EXPECT_EQ(next_port_event(), IBV_EVENT_PORT_ACTIVE);
        EXPECT_EQ(port_of(near).state, IBV_PORT_ACTIVE);
        EXPECT_EQ(port_of(near).phys_state, kLinkUp);
    }
    connect().transfer();
}

TEST_F(Changes, GidsFollowAddresses) {
    for (const Addresses& ends :
         {Addresses{"192.0.2.7", "192.0.2.2"}, Addresses{"2001:db8::7", "2001:db8::2"}}) {
        const Place added{near, ends.a};
        const bool ipv6 = contains(ends.a, ":");
        const std::string address = ends.a + (ipv6 ? "/64" : "/24") + " dev wire";

        EXPECT_FALSE(added.gid_index());
        a.ip("address add " + address + (ipv6 ? " nodad\n" : "\n"));
        EXPECT_EQ(near.next_event().event_type, IBV_EVENT_GID_CHANGE);
        connect(ends).transfer();

        const Connection connection = connect(ends, kImpatient);
        const uint64_t before = counter(near, "tx_no_route");
        a.ip("address delete " + address + "\n");
        EXPECT_EQ(near.next_event().event_type, IBV_EVENT_GID_CHANGE);
        await("the GID to go", [&] { return !added.gid_index(); });
        EXPECT_EQ(connection.write(), IBV_WC_RETRY_EXC_ERR);
        EXPECT_GT(counter(near, "tx_no_route"), before);
    }
}

TEST_F(Changes, ConnectionOutlivesARename) {
    const Connection connection = connect(kOnLink[0], kPatient);
    const Traffic traffic(connection);

    a.ip("link set wire down\nlink set wire name renamed\nlink set renamed up\n");
    EXPECT_EQ(next_port_event(), IBV_EVENT_PORT_ERR);
    EXPECT_EQ(next_port_event(), IBV_EVENT_PORT_ACTIVE);
    traffic.flows();
    EXPECT_TRUE(contains(a.run("rdma link show"), "netdev renamed"));
}

// The core deletes every GID of the netdev, and adds them again.
TEST_F(Changes, ConnectionOutlivesANewMacAddress) {
    const Connection connection = connect(kOnLink[0], kPatient);
    const Traffic traffic(connection);

    a.set("ipv4/conf/wire/arp_notify", 1);
    a.ip("link set wire address 02:00:00:00:00:77\n");
    EXPECT_EQ(near.next_event().event_type, IBV_EVENT_GID_CHANGE);
    await("the new GID 0", [&] { return Place{near, "fe80::ff:fe00:77"}.gid_index() == 0; });
    traffic.flows();
}

TEST_F(Changes, ActiveMtuFollowsTheLink) {
    b.ip("link set wire mtu 9000\n");
    for (const auto& [link, path] : {std::pair{1500, IBV_MTU_1024}, std::pair{4200, IBV_MTU_4096},
                                     std::pair{9000, IBV_MTU_4096}, std::pair{1500, IBV_MTU_1024},
                                     std::pair{1000, IBV_MTU_512}}) {
        a.ip("link set wire mtu " + std::to_string(link) + "\n");
        EXPECT_EQ(port_of(near).active_mtu, path) << link;
        connect(kOnLink[0], {.mtu = path}).transfer();
    }
    await("the IPv6 GID to go", [&] { return !Place{near, kOnLink[1].a}.gid_index(); });
    EXPECT_EQ(counter(near, "tx_mtu_exceeded"), 0);
}

TEST_F(Changes, MtuLoweredUnderTrafficEndsInAnErrorAndACounter) {
    for (const Host* host : {&a, &b}) host->ip("link set wire mtu 4200\n");

    const Connection ipv4 = connect(kOnLink[0], {.mtu = IBV_MTU_4096});
    const Connection ipv6 = connect(kOnLink[1], {.mtu = IBV_MTU_4096});
    const Traffic traffic[] = {Traffic(ipv4), Traffic(ipv6)};
    EXPECT_EQ(counter(near, "tx_mtu_exceeded"), 0);
    for (const Host* host : {&a, &b}) host->ip("link set wire mtu 1500\n");
    for (const Traffic& each : traffic)
        EXPECT_EQ(each.await_failure(), ibv_wc_status_str(IBV_WC_RETRY_EXC_ERR));
    EXPECT_GT(counter(near, "tx_mtu_exceeded") + counter(far, "tx_mtu_exceeded"), 0);
}

TEST_F(Changes, TrafficResumesAfterAHundredFlaps) {
    const Connection connection = connect(kOnLink[0], {.timeout = 19});
    const Traffic traffic(connection);

    for (int flap = 1; flap <= 100; flap++) {
        a.set_up("wire", false);
        ASSERT_EQ(next_port_event(), IBV_EVENT_PORT_ERR) << flap;
        a.set_up("wire", true);
        ASSERT_EQ(next_port_event(), IBV_EVENT_PORT_ACTIVE) << flap;
        a.set_ipv4("wire", "0.0.0.0");
        a.set_ipv4("wire", kOnLink[0].a);
        if (flap % 25 == 0) traffic.flows();
    }
    connect().transfer();
}

class StoppedProcess : public NetworkTest {
protected:
    // Stops with gigabytes of WRITEs posted. Returns whether it gets errors afterwards.
    static bool hold(int near_number, int far_number) {
        const Device near(near_number);
        const Device far(far_number);
        const Connection connection({near, kOnLink[1].a}, {far, kOnLink[1].b}, {.depth = 8192});
        const Request write = {.opcode = IBV_WR_RDMA_WRITE,
                               .sges = {connection.local.sge()},
                               .remote = connection.remote.at(0),
                               .flags = 0};
        std::vector<ibv_send_wr> list(8000, write.work());
        ibv_send_wr* bad = nullptr;
        ibv_port_attr port = {};

        connection.transfer();
        for (size_t i = 1; i < list.size(); i++) list[i - 1].next = &list[i];
        check(ibv_post_send(connection.a.qp(), list.data(), &bad), "ibv_post_send");
        raise(SIGSTOP);
        while (near.next_event().event_type != IBV_EVENT_DEVICE_FATAL) continue;
        return connection.a.try_post(write) == EIO &&
               ibv_query_port(near.context(), 1, &port) == EIO;
    }

    void expect_removal(const std::function<void(const std::string& device)>& remove) const {
        cable();

        const int near = a.add_device();
        const int far = b.add_device();
        const std::string name = "swr" + std::to_string(near);
        const pid_t child = fork();
        int status = 0;

        ASSERT_GE(child, 0);
        if (!child) [&]() noexcept { _exit(!hold(near, far)); }();
        ASSERT_EQ(waitpid(child, &status, WUNTRACED), child);
        ASSERT_TRUE(WIFSTOPPED(status));

        const auto start = std::chrono::steady_clock::now();
        EXPECT_NO_THROW({
            remove(name);
            await("the device to go",
                  [&] { return !std::filesystem::exists("/sys/class/infiniband/" + name); });
        });
        EXPECT_LT(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
                  5);
        kill(child, SIGCONT);
        ASSERT_EQ(waitpid(child, &status, 0), child);
        EXPECT_EQ(status, 0) << "the process got no errors";
    }
};

TEST_F(StoppedProcess, DoesNotHoldUpDeletingTheLink) {
    expect_removal([&](const std::string& device) { a.run("rdma link delete " + device); });
}

TEST_F(StoppedProcess, DoesNotHoldUpDeletingTheNetdev) {
    expect_removal([&](const std::string&) { a.ip("link delete wire\n"); });
}

TEST_F(StoppedProcess, DoesNotHoldUpMovingTheNetdev) {
    expect_removal(
        [&](const std::string&) { a.ip("link set wire netns " + b.name() + " name moved\n"); });
}

TEST_F(StoppedProcess, DoesNotHoldUpDeletingTheNamespace) {
    expect_removal([&](const std::string&) { a.remove(); });
}

}  // namespace
}  // namespace verbs
