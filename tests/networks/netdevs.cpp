// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Each kind of netdev carries RoCE.
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "fixture.h"

namespace verbs {
namespace {

// A tun or tap device named `wire` in each host, and a thread that passes packets between them.
class Relay {
public:
    Relay(const Host& a, const Host& b, short kind)
        : ends_{{open_in(a), "/dev/net/tun"}, {open_in(b), "/dev/net/tun"}} {
        ifreq request = {.ifr_ifrn = {"wire"}};

        request.ifr_flags = static_cast<short>(kind | IFF_NO_PI);
        for (const Descriptor& end : ends_) check(ioctl(end, TUNSETIFF, &request), "TUNSETIFF");
        a.ip(addressed(1));
        b.ip(addressed(2));
        thread_ = std::jthread([this](const std::stop_token& stop) {
            while (!stop.stop_requested()) pass();
        });
    }

private:
    static int open_in(const Host& host) {
        const Inside inside(host);

        return open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC);
    }

    void pass() const {
        pollfd ready[] = {{ends_[0], POLLIN, 0}, {ends_[1], POLLIN, 0}};
        char packet[2048];
        ssize_t size;

        poll(ready, 2, 50);
        for (const int from : {0, 1})
            while ((size = read(ends_[from], packet, sizeof(packet))) > 0)
                EXPECT_EQ(write(ends_[!from], packet, size), size);
    }

    Descriptor ends_[2];
    std::jthread thread_;
};

enum class Cm { kWorks, kUnavailable };

// rdma_cm finds RoCE devices only for Ethernet netdevs.
void expect_no_cm(const Host& host, const std::string& address) {
    const Inside inside(host);
    Process server("rping -s -a " + address);

    EXPECT_FALSE(server.succeeds());
    EXPECT_TRUE(contains(server.output(), "rdma_bind_addr: No such device")) << server.output();
}

class Netdev : public NetworkTest {
protected:
    // Runs `lines` in both hosts, which have a veth pair named `lower`, and addresses `wire`.
    void stack(const std::string& lines) const {
        a.ip(veth("lower", b, "lower") + lines + addressed(1));
        b.ip("link set lower up\n" + lines + addressed(2));
    }

    void cable_in_vrfs() const {
        const std::string enslave = "link add red up type vrf table 7\nlink set wire master red\n";

        a.ip(veth("wire", b, "wire") + enslave + addressed(1));
        b.ip(enslave + addressed(2));
    }

    void expect_roce(Cm cm = Cm::kWorks, const std::string& netdev = "wire") const {
        const Device near(a.add_device(netdev));
        const Device far(b.add_device(netdev));

        expect_roce(near, far, cm);
    }

    void expect_roce(const Device& near, const Device& far, Cm cm = Cm::kWorks) const {
        greet();
        for (const Addresses& ends : kOnLink) {
            const uint64_t before = b.bytes_received("wire");

            Connection({near, ends.a}, {far, ends.b}, kPatient).transfer();
            EXPECT_GT(b.bytes_received("wire") - before, 2 * Connection::kSize) << ends.a;
        }
        if (cm == Cm::kWorks)
            rping(a, kOnLink[0].a, b, kOnLink[0].b);
        else
            expect_no_cm(b, kOnLink[0].b);
        for (const Device* device : {&near, &far}) EXPECT_EQ(counter(*device, "rx_icrc_errors"), 0);
    }
};

TEST_F(Netdev, Veth) {
    cable();
    expect_roce();
}

TEST_F(Netdev, Bridge) {
    stack("link add wire type bridge\nlink set lower master wire\n");
    expect_roce();
}

TEST_F(Netdev, Macvlan) {
    // Or the lower netdev would answer first, and get the packets.
    for (const Host* host : {&a, &b}) host->set("ipv4/conf/all/arp_ignore", 1);
    stack("link add wire link lower type macvlan mode bridge\n");
    expect_roce();
}

// The lower netdev answers ARP for a macvlan's address, and a VLAN is another network.
TEST_F(Netdev, TakesPacketsSentToTheLowerNetdevOfAMacvlanButNotOfAVlan) {
    a.ip(veth("wire", b, "lower") + addressed(1) + "address add 198.51.100.1/24 dev wire\n" +
         "neighbour add 192.0.2.2 lladdr 02:00:00:00:00:02 dev wire\n"
         "neighbour add 198.51.100.2 lladdr 02:00:00:00:00:02 dev wire\n");
    b.ip("link set lower up address 02:00:00:00:00:02\nlink add wire link lower type macvlan\n" +
         addressed(2) + "link add tagged up link lower type vlan id 7\n" +
         "address add 198.51.100.2/24 dev tagged\n"
         "neighbour add 198.51.100.1 lladdr 02:00:00:00:00:01 dev tagged\n");
    b.greet("192.0.2.1");

    const Device near(a.add_device());
    const Device upper(b.add_device());
    const Device lower(b.add_device("lower"));
    Connection({near, "192.0.2.1"}, {upper, "192.0.2.2"}).transfer();
    EXPECT_EQ(Connection({near, "198.51.100.1"}, {lower, "198.51.100.2"}, kImpatient).write(),
              IBV_WC_RETRY_EXC_ERR);
    EXPECT_EQ(counter(lower, "rx_packets"), 0);
}

TEST_F(Netdev, Ipvlan) {
    stack("link add wire link lower type ipvlan mode l2\n");
    expect_roce();
}

TEST_F(Netdev, VlanOnTop) {
    stack("link add wire link lower type vlan id 7\n");
    expect_roce(Cm::kWorks, "lower");
}

TEST_F(Netdev, Vxlan) {
    const std::string tunnel = "link add wire type vxlan id 7 dstport 4789 dev lower remote ";

    a.ip(veth("lower", b, "lower") + "address add 198.51.100.1/24 dev lower\n" + tunnel +
         "198.51.100.2\n" + addressed(1));
    b.ip("link set lower up\naddress add 198.51.100.2/24 dev lower\n" + tunnel + "198.51.100.1\n" +
         addressed(2));
    expect_roce();
}

TEST_F(Netdev, InAVrf) {
    cable_in_vrfs();

    const Device near(a.add_device());
    const Device far(b.add_device());
    expect_roce(near, far);
    for (const Addresses& ends : kOnLink) Connection({near, ends.a}, {near, ends.a}).transfer();
}

// IPv6 multicast comes in by the UDP socket, which is bound to no VRF.
TEST_F(Netdev, MulticastInAVrf) {
    cable_in_vrfs();
    b.set("ipv4/udp_l3mdev_accept", 1);

    const Device near(a.add_device());
    const Device far(b.add_device());
    const Endpoint sender(near, {.type = IBV_QPT_UD});
    const Endpoint receiver(far, {.type = IBV_QPT_UD});
    const Region buffer(far.pd(), kKiB);
    start_datagrams(sender);
    start_datagrams(receiver);
    for (const Addresses& ends : kGroups) {
        ibv_ah_attr path = Place{near, ends.a}.path_to({far, ends.b});
        const Ah ah(check(ibv_create_ah(near.pd(), &path), "ibv_create_ah"));

        check(ibv_attach_mcast(receiver.qp(), &path.grh.dgid, 0), "ibv_attach_mcast");
        receiver.receive({buffer.sge()});
        EXPECT_EQ(sender.run({.ah = ah.get(), .qpn = 0xffffff}).status, IBV_WC_SUCCESS);
        EXPECT_EQ(receiver.next().status, IBV_WC_SUCCESS) << ends.b;
        check(ibv_detach_mcast(receiver.qp(), &path.grh.dgid, 0), "ibv_detach_mcast");
    }
}

TEST_F(Netdev, BondWithFailover) {
    const std::string bond =
        "link add wire type bond mode active-backup miimon 50\n"
        "link set first down\nlink set first master wire\n"
        "link set second down\nlink set second master wire\n"
        "link set wire type bond primary first\n";

    a.ip(veth("first", b, "first") + veth("second", b, "second") + bond + addressed(1));
    b.ip(bond + addressed(2));

    const Device near(a.add_device());
    const Device far(b.add_device());
    expect_roce(near, far);

    const Connection ipv4({near, kOnLink[0].a}, {far, kOnLink[0].b}, kPatient);
    const Connection ipv6({near, kOnLink[1].a}, {far, kOnLink[1].b}, kPatient);
    const Traffic traffic({&ipv4, &ipv6});
    const uint64_t before = b.bytes_received("second");
    EXPECT_GT(b.bytes_received("first"), Connection::kSize);
    a.set_up("first", false);
    traffic.flows();
    EXPECT_GT(b.bytes_received("second") - before, 128 * kKiB);
}

TEST_F(Netdev, Tap) {
    const Relay relay(a, b, IFF_TAP);

    expect_roce();
}

TEST_F(Netdev, Tun) {
    const Relay relay(a, b, IFF_TUN);

    expect_roce(Cm::kUnavailable);
}

TEST_F(Netdev, WireGuard) {
    const std::string keys[] = {run("wg genkey"), run("wg genkey")};
    const auto configure = [&](const Host& host, int number) {
        const std::string peer = std::to_string(3 - number);

        host.ip("link set lower up\naddress add 198.51.100." + std::to_string(number) +
                "/24 dev lower\nlink add wire type wireguard\n" + addressed(number));
        host.run("wg setconf wire /dev/stdin",
                 "[Interface]\nListenPort = 51820\nPrivateKey = " + keys[number - 1] +
                     "[Peer]\nAllowedIPs = 192.0.2.0/24, 2001:db8::/64\nEndpoint = 198.51.100." +
                     peer + ":51820\nPublicKey = " + run("wg pubkey", keys[2 - number]));
    };

    a.ip(veth("lower", b, "lower"));
    configure(a, 1);
    configure(b, 2);
    expect_roce(Cm::kUnavailable);
}

// The NICs of scripts/vm --nic virtio-net --nic e1000.
class Nic : public Netdev, public testing::WithParamInterface<int> {
protected:
    void SetUp() override {
        run("ip -batch -", "link set " + await_nic(1) + " netns " + a.name() + " name wire\n" +
                               "link set " + await_nic(2) + " netns " + b.name() + " name wire\n");
        a.ip(addressed(1));
        b.ip(addressed(2));
    }

    // A NIC returns to the initial namespace when its own is deleted.
    static std::string await_nic(int end) {
        const std::string mac =
            "52:54:00:00:0" + std::to_string(GetParam()) + ":0" + std::to_string(end);
        std::string name;

        await("the NIC " + mac, [&] {
            for (const auto& entry : std::filesystem::directory_iterator("/sys/class/net"))
                if (entry.is_directory() && contains(read_text(entry.path() / "address"), mac))
                    name = entry.path().filename();
            return !name.empty();
        });
        return name;
    }
};

TEST_P(Nic, CarriesRoceAndLeavesANamespaceThatQpsHaveRoutesIn) {
    const Device near(a.add_device());
    const Device far(b.add_device());

    for (const Device* device : {&near, &far})
        await("a carrier", [&] { return port_of(*device).state == IBV_PORT_ACTIVE; });
    expect_roce(near, far);

    const Connection across({near, kOnLink[1].a}, {far, kOnLink[1].b}, kPatient);
    const Connection looped({near, kOnLink[1].a}, {near, kOnLink[1].a});
    across.transfer();
    looped.transfer();
    a.remove();
    await_nic(1);
    await("the device to go", [&] { return !std::filesystem::exists(sysfs_of(near)); });
    EXPECT_EQ(across.a.try_post({}), EIO);

    // Namespaces are cleaned up in turn, so this one would wait behind a route that is still held.
    b.remove();
    await_nic(2);
}

INSTANTIATE_TEST_SUITE_P(Model, Nic, testing::Values(1, 2),
                         [](const auto& info) { return info.param == 1 ? "VirtioNet" : "E1000"; });

using SameHost = NetworkTest;

TEST_F(SameHost, OwnAddressOfAVeth) {
    cable();

    const Device device(a.add_device());
    for (const Addresses& ends : kOnLink) Connection({device, ends.a}, {device, ends.a}).transfer();
    EXPECT_LT(b.bytes_received("wire"), Connection::kSize);
}

TEST_F(SameHost, Dummy) {
    a.ip("link add wire type dummy\n" + addressed(1));

    const Device device(a.add_device());
    for (const Addresses& ends : kOnLink) Connection({device, ends.a}, {device, ends.a}).transfer();
    rping(a, kOnLink[0].a, a, kOnLink[0].a);
}

TEST_F(SameHost, TwoDevicesOnDummies) {
    a.ip("link add wire type dummy\nlink add other type dummy\n" + addressed(1) +
         addressed(2, "other"));

    const Device near(a.add_device());
    const Device far(a.add_device("other"));
    for (const Addresses& ends : kOnLink) Connection({near, ends.a}, {far, ends.b}).transfer();
    rping(a, kOnLink[0].a, a, kOnLink[0].b);
}

// Before the driver is called, the core wants an answer to ARP on the source's netdev. By default
// a host ignores a request that comes from one of its own addresses.
TEST_F(SameHost, TwoDevicesOnOneWireNeedAcceptLocalForIpv4) {
    a.ip("link add wire type veth peer name other\n" + addressed(1) + addressed(2, "other"));

    const Device near(a.add_device());
    const Device far(a.add_device("other"));
    const Place from{near, kOnLink[0].a}, to{far, kOnLink[0].b};
    const Endpoint qp(near);
    qp.to_init();
    EXPECT_EQ(try_path(qp, qp, from.path_to(to)), ETIMEDOUT);
    Connection({near, kOnLink[1].a}, {far, kOnLink[1].b}).transfer();

    a.set("ipv4/conf/all/accept_local", 1);
    Connection(from, to).transfer();
    rping(a, from.address, a, to.address);
}

TEST_F(SameHost, RouteFollowsADeviceThatComesLater) {
    a.ip("link add wire type dummy\nlink add other type dummy\n" + addressed(1) +
         addressed(2, "other"));

    const Device near(a.add_device());
    const Endpoint sender(near, {.type = IBV_QPT_UD});
    ibv_ah_attr path = Place{near, kOnLink[0].a}.path_to({near, kOnLink[0].b});
    const Ah ah(check(ibv_create_ah(near.pd(), &path), "ibv_create_ah"));
    start_datagrams(sender);
    EXPECT_EQ(sender.run({.ah = ah.get(), .qpn = 7}).status, IBV_WC_SUCCESS);

    const Device far(a.add_device("other"));
    const Endpoint receiver(far, {.type = IBV_QPT_UD});
    const Region buffer(far.pd(), kKiB);
    await("the GID", [&] { return Place{far, kOnLink[0].b}.gid_index().has_value(); });
    start_datagrams(receiver);
    receiver.receive({buffer.sge()});
    EXPECT_EQ(sender.run({.ah = ah.get(), .qpn = receiver.number()}).status, IBV_WC_SUCCESS);
    EXPECT_EQ(receiver.next().status, IBV_WC_SUCCESS);
}

TEST_F(SameHost, Loopback) {
    a.ip("address add 192.0.2.1/32 dev lo\n");

    const Device device(a.add_device("lo"));
    for (const char* address : {"127.0.0.1", "::1", "192.0.2.1"})
        Connection({device, address}, {device, address}, {.mtu = IBV_MTU_4096}).transfer();
    expect_no_cm(a, "192.0.2.1");
}

}  // namespace
}  // namespace verbs
