// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// One device on a host serves the containers that have a macvlan or an ipvlan on its netdev.
#include <list>

#include "fixture.h"

namespace verbs {
namespace {

// The hosts' numbers in their addresses.
constexpr int kHost = 1, kRemote = 2, kBlue = 3, kRed = 4;
constexpr uint32_t kMulticastQp = 0xffffff;

std::string ipv4(int number) {
    return "192.0.2." + std::to_string(number);
}

std::string ipv6(int number) {
    return "2001:db8::" + std::to_string(number);
}

constexpr std::string (*kVersions[])(int) = {ipv4, ipv6};

Device open_in(const Host& host, int number) {
    const Inside inside(host);

    return Device(number);
}

bool has_udp_port(const Host& host) {
    const Inside inside(host);

    return contains(read_text("/proc/thread-self/net/udp"), ":12B7 ");
}

// A UD QP with a receive posted.
struct Listener {
    explicit Listener(const Device& device)
        : qp(device, {.type = IBV_QPT_UD}), buffer(device.pd(), kKiB) {
        start_datagrams(qp);
        qp.receive({buffer.sge()});
    }

    Endpoint qp;
    Region buffer;
};

void send_datagram(const Place& from, const std::string& to, uint32_t qpn) {
    const Endpoint sender(from.device, {.type = IBV_QPT_UD});
    ibv_ah_attr path = from.path_to({from.device, to});
    const Ah ah(check(ibv_create_ah(from.device.pd(), &path), "ibv_create_ah"));

    start_datagrams(sender);
    EXPECT_EQ(sender.run({.ah = ah.get(), .qpn = qpn}).status, IBV_WC_SUCCESS);
}

// The host `a` has the device on `lower`, which is cabled to `b`. As a netdev cannot talk to its
// own macvlans or ipvlans, the host has its addresses on one of those too.
class SharedDevice : public NetworkTest {
protected:
    explicit SharedDevice(std::string kind = "macvlan mode bridge")
        : kind_(std::move(kind)),
          shared((lay_cable(), a.add_device("lower"))),
          remote(b.add_device()) {
        plug(blue, kBlue);
        plug(red, kRed);
    }

    void plug(const Host& container, int number, const std::string& lower = "lower") const {
        a.ip("link add wire link " + lower + " netns " + container.name() + " type " + kind_ +
             "\n");
        container.ip(addressed(number));
        for (const auto address : kVersions)
            for (const int other : {kHost, kRemote, kBlue}) container.greet(address(other));
    }

    // Blue's own device, beside the host's.
    int add_own() const { return blue.add_device(); }

    void expect_all_ways() const {
        const Device in_host = open_in(a, shared);
        const Device in_blue = open_in(blue, shared);
        const Device in_red = open_in(red, shared);

        for (const auto address : kVersions) {
            const Place from = {in_blue, address(kBlue)};

            Connection(from, from).transfer();
            Connection(from, {in_red, address(kRed)}).transfer();
            Connection(from, {in_host, address(kHost)}).transfer();
            Connection(from, {remote, address(kRemote)}).transfer();
            rping(red, address(kRed), blue, address(kBlue));
            rping(blue, address(kBlue), a, address(kHost));
            rping(blue, address(kBlue), b, address(kRemote));
        }
    }

private:
    void lay_cable() const {
        a.set("ipv4/conf/all/arp_ignore", 1);
        a.ip(veth("lower", b, "wire") + "link add shim link lower type " + kind_ + "\n" +
             addressed(kHost, "shim"));
        b.ip(addressed(kRemote));
    }

    std::string kind_;

protected:
    const int shared;
    const Device remote;
    Host blue;
    Host red;
};

class SharedByIpvlan : public SharedDevice {
protected:
    SharedByIpvlan() : SharedDevice("ipvlan mode l2") {}
};

// These take longer.
using SharedDeviceLong = SharedDevice;

TEST_F(SharedDeviceLong, MacvlansReachEachOtherTheHostAndAPeer) {
    expect_all_ways();
}

TEST_F(SharedByIpvlan, ReachEachOtherTheHostAndAPeer) {
    expect_all_ways();
}

TEST_F(SharedDevice, AProgramHasOnlyTheAddressesOfItsNamespace) {
    const Host unplugged;
    const Device in_host = open_in(a, shared);
    const Device in_blue = open_in(blue, shared);
    const Device outside = open_in(unplugged, shared);
    const std::pair<const Device&, int> attempts[] = {
        {in_blue, kRed}, {in_blue, kHost}, {in_host, kBlue}, {outside, kHost}, {outside, kBlue}};

    for (const auto address : kVersions) {
        for (const auto& [device, number] : attempts) {
            ibv_ah_attr path = Place{device, address(number)}.path_to({remote, address(kRemote)});
            const Endpoint qp(device);

            qp.to_init();
            EXPECT_EQ(try_path(qp, qp, path), EADDRNOTAVAIL) << address(number);
            EXPECT_EQ(Ah(ibv_create_ah(device.pd(), &path)), nullptr) << address(number);
        }
    }

    const ibv_gid group = Place{outside, kGroups[0].b}.gid();
    EXPECT_EQ(ibv_attach_mcast(Listener(outside).qp.qp(), &group, 0), EADDRNOTAVAIL);
    EXPECT_FALSE(has_udp_port(unplugged));
    rping(red, ipv4(kRed), blue, ipv4(kBlue));
}

TEST_F(SharedDevice, NoPacketReachesAQpOfAnotherNamespace) {
    const Device in_blue = open_in(blue, shared);
    const Device in_red = open_in(red, shared);
    const Listener listener(in_red);

    for (const auto address : kVersions) {
        for (const Place& from : {Place{remote, address(kRemote)}, {in_blue, address(kBlue)}}) {
            const uint64_t unknown = counter(in_red, "rx_unknown_qp");

            send_datagram(from, address(kBlue), listener.qp.number());
            await("the datagram", [&] { return counter(in_red, "rx_unknown_qp") > unknown; });
        }
    }
    EXPECT_FALSE(listener.qp.completions().poll());
    send_datagram({in_blue, ipv4(kBlue)}, ipv4(kRed), listener.qp.number());
    EXPECT_EQ(listener.qp.next().status, IBV_WC_SUCCESS);

    // Each names the other, by an address that both have as their own.
    const std::string both = "198.51.100.1";
    for (const Host* host : {&blue, &red}) host->ip("address add " + both + "/24 dev wire\n");
    await("both GIDs", [&] {
        return Place{in_blue, both}.gid_index(0) && Place{in_blue, both}.gid_index(1);
    });

    const Endpoint writer(in_blue, kImpatient);
    const Endpoint target(in_red, kImpatient);
    const Region source(in_blue.pd(), kKiB);
    const Region sink(in_red.pd(), kKiB);
    ibv_ah_attr path = Place{in_blue, both}.path_to({in_blue, both});
    connect_qp(writer, target, path, kImpatient);
    path.grh.sgid_index = Place{in_red, both}.gid_index(1).value_or(0);
    connect_qp(target, writer, path, kImpatient);
    fill(source.part(0, kKiB));
    EXPECT_EQ(
        writer.run({.opcode = IBV_WR_RDMA_WRITE, .sges = {source.sge()}, .remote = sink.at(0)})
            .status,
        IBV_WC_RETRY_EXC_ERR);
    EXPECT_FALSE(same(source.part(0, kKiB), sink.part(0, kKiB)));
}

TEST_F(SharedDeviceLong, EachNamespaceJoinsGroupsForItself) {
    const Device in_blue = open_in(blue, shared);
    const Device in_red = open_in(red, shared);
    const Device own = open_in(blue, add_own());

    for (const Addresses& ends : kGroups) {
        const Place from = {remote, ends.a == ipv4(kHost) ? ipv4(kRemote) : ipv6(kRemote)};
        const ibv_gid group = Place{remote, ends.b}.gid();
        const Listener listeners[] = {Listener(in_blue), Listener(own), Listener(in_red)};

        for (const Listener& listener : listeners) {
            listener.qp.receive({listener.buffer.sge()});
            check(ibv_attach_mcast(listener.qp.qp(), &group, 0), "ibv_attach_mcast");
        }
        send_datagram(from, ends.b, kMulticastQp);
        for (const Listener& listener : listeners)
            EXPECT_EQ(listener.qp.next().status, IBV_WC_SUCCESS);

        // What is sent while red is cut off must not reach it by way of blue.
        red.set("ipv6/conf/wire/keep_addr_on_down", 1);
        red.set_up("wire", false);
        send_datagram(from, ends.b, kMulticastQp);
        EXPECT_EQ(listeners[0].qp.next().status, IBV_WC_SUCCESS);
        EXPECT_EQ(listeners[1].qp.next().status, IBV_WC_SUCCESS);
        EXPECT_FALSE(listeners[2].qp.completions().poll());
        red.set_up("wire", true);
        for (const Listener& listener : listeners)
            check(ibv_detach_mcast(listener.qp.qp(), &group, 0), "ibv_detach_mcast");
    }
}

TEST_F(SharedDevice, AContainerMayHaveItsOwnDeviceToo) {
    const int number = add_own();
    const Device own = open_in(blue, number);
    const Device in_blue = open_in(blue, shared);
    const Device in_red = open_in(red, shared);

    for (const auto address : kVersions) {
        for (const Device* device : {&own, &in_blue}) {
            const Place from = {*device, address(kBlue)};

            Connection(from, {in_red, address(kRed)}).transfer();
            Connection(from, {in_blue, address(kBlue)}).transfer();
        }
    }
    rping(b, ipv4(kRemote), blue, ipv4(kBlue));
    rping(blue, ipv6(kBlue), red, ipv6(kRed));
}

TEST_F(SharedDeviceLong, TheContainersDeviceMayBeTheOlder) {
    add_own();
    a.run("rdma link delete swr" + std::to_string(shared));
    await("the port to close", [&] { return !has_udp_port(red); });
    a.add_device("lower");
    for (const auto address : kVersions) {
        rping(red, address(kRed), blue, address(kBlue));
        rping(blue, address(kBlue), a, address(kHost));
        rping(blue, address(kBlue), b, address(kRemote));
    }
}

TEST_F(SharedDeviceLong, MacvlanOnAVlan) {
    const Host green;

    a.ip("link add tagged up link lower type vlan id 7\n");
    b.ip("link add tagged up link wire type vlan id 7\naddress add 198.51.100.2/24 dev tagged\n");
    a.ip("link add wire link tagged netns " + green.name() + " type macvlan\n");
    green.ip("link set wire up\naddress add 198.51.100.5/24 dev wire\n");
    green.greet("198.51.100.2");
    rping(b, "198.51.100.2", green, "198.51.100.5");
}

TEST_F(SharedDeviceLong, ManyQpsAtOnce) {
    const Device own = open_in(blue, add_own());
    const Device in_blue = open_in(blue, shared);
    const Device in_red = open_in(red, shared);
    std::list<Connection> connections;
    std::vector<const Connection*> lanes[4];

    for (int i = 0; i < 128; i++) {
        const auto address = kVersions[i / 4 % 2];
        const Place from = {i % 2 ? own : in_blue, address(kBlue)};
        const Place to = i % 4 < 2 ? Place{in_red, address(kRed)} : Place{remote, address(kRemote)};

        // With one label they have one source port, so that GRO may mix their packets.
        lanes[i % 4].push_back(&connections.emplace_back(
            from, to, kPatient, ibv_global_route{.flow_label = 7, .hop_limit = 64}));
    }

    const Traffic traffic[] = {Traffic(lanes[0]), Traffic(lanes[1]), Traffic(lanes[2]),
                               Traffic(lanes[3])};
    for (const Traffic& lane : traffic) lane.flows();
    for (const Device* device : {&own, &in_blue})
        for (const char* name : {"rx_unknown_qp", "rx_bad_source", "rx_icrc_errors"})
            EXPECT_EQ(counter(*device, name), 0) << name;
}

// Its QPs, their routes and its groups are still there, and so is the route of QP1.
TEST_F(SharedDevice, ANamespaceGoesUnderTraffic) {
    const Device in_blue = open_in(blue, shared);
    const Device in_red = open_in(red, shared);
    const Connection lasting({in_red, ipv4(kRed)}, {remote, ipv4(kRemote)});
    const Connection doomed({in_blue, ipv6(kBlue)}, {in_red, ipv6(kRed)}, {.timeout = 14});
    const Connection idle({in_blue, ipv6(kBlue)}, {remote, ipv6(kRemote)}, kImpatient);
    const Listener listener(in_blue);
    const ibv_gid group = Place{in_blue, kGroups[1].b}.gid();

    check(ibv_attach_mcast(listener.qp.qp(), &group, 0), "ibv_attach_mcast");
    idle.transfer();
    rping(blue, ipv6(kBlue), b, ipv6(kRemote));

    const Traffic traffic(doomed);
    blue.remove();
    traffic.await_failure();
    await("the GID to go", [&] { return !Place{in_red, ipv6(kBlue)}.gid_index(); });

    // A successor gets the addresses and not the QPs. As namespaces are torn down in turn, its
    // end also proves that of blue.
    const Host next;
    b.ip("neighbour flush dev wire\n");
    plug(next, kBlue);
    const Device in_next = open_in(next, shared);
    Connection({in_next, ipv6(kBlue)}, {remote, ipv6(kRemote)}, kPatient).transfer();
    EXPECT_EQ(idle.write(), IBV_WC_RETRY_EXC_ERR);
    next.remove();
    await("the GID to go", [&] { return !Place{in_red, ipv6(kBlue)}.gid_index(); });

    lasting.transfer();
    EXPECT_EQ(ibv_detach_mcast(listener.qp.qp(), &group, 0), 0);
    red.ip("link delete wire\n");
    await("the port to close", [&] { return !has_udp_port(red); });
}

}  // namespace
}  // namespace verbs
