// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Namespaces keep devices and their packets apart.
#include "fixture.h"

namespace verbs {
namespace {

class Containers : public NetworkTest {
protected:
    // `near` is cabled to `far`, and `twin` has the same addresses as `far`.
    static void expect_isolated(const Device& near, const Device& far, const Device& twin) {
        for (const Addresses& ends : kOnLink) {
            const Endpoint sender(near, {.type = IBV_QPT_UD});
            const Endpoint stranger(twin, {.type = IBV_QPT_UD});
            const Region buffer(twin.pd(), kKiB);
            const uint64_t heard = counter(twin, "rx_packets");
            const uint64_t unknown = counter(far, "rx_unknown_qp");

            Connection({near, ends.a}, {far, ends.b}).transfer();

            ibv_ah_attr path = Place{near, ends.a}.path_to({far, ends.b});
            const Ah ah(check(ibv_create_ah(near.pd(), &path), "ibv_create_ah"));
            start_datagrams(sender);
            start_datagrams(stranger);
            stranger.receive({buffer.sge()});
            EXPECT_EQ(sender.run({.ah = ah.get(), .qpn = stranger.number()}).status,
                      IBV_WC_SUCCESS);
            await("the datagram", [&] { return counter(far, "rx_unknown_qp") > unknown; });
            EXPECT_FALSE(stranger.completions().poll());
            EXPECT_EQ(counter(twin, "rx_packets"), heard);
        }
    }
};

TEST_F(Containers, SameAddressesInTwoNamespaces) {
    const Host c;
    const Host d;

    cable();
    c.ip(veth("wire", d, "wire") + addressed(1));
    d.ip(addressed(2));
    for (const Addresses& ends : kOnLink) c.greet(ends.b);

    const Device in_a(a.add_device()), in_b(b.add_device());
    const Device in_c(c.add_device()), in_d(d.add_device());
    expect_isolated(in_a, in_b, in_d);
    expect_isolated(in_c, in_d, in_b);
}

TEST_F(Containers, SameAddressesOnTwoDevices) {
    const Host c;

    cable();
    c.ip(veth("wire", b, "other") + addressed(1));
    b.ip(addressed(2, "other"));
    for (const Addresses& ends : kOnLink) c.greet(ends.b);

    const Device in_a(a.add_device()), first(b.add_device());
    const Device in_c(c.add_device()), second(b.add_device("other"));
    expect_isolated(in_a, first, second);
    expect_isolated(in_c, second, first);
}

TEST_F(Containers, GidOfAnotherNamespaceFailsAtOnce) {
    const Host c;

    cable();
    const Device near(a.add_device());
    const Device far(b.add_device());
    a.ip("link add upper link wire netns " + c.name() + " type macvlan mode bridge\n");
    c.ip(addressed(3, "upper"));

    ibv_ah_attr path = Place{near, "192.0.2.3"}.path_to({far, "192.0.2.2"});
    const Endpoint qp(near);
    qp.to_init();
    EXPECT_EQ(try_path(qp, qp, path), EADDRNOTAVAIL);
    EXPECT_EQ(Ah(ibv_create_ah(near.pd(), &path)), nullptr);

    const Device own(c.add_device("upper"));
    Connection({own, "192.0.2.3"}, {far, "192.0.2.2"}).transfer();
}

// What the refusal of such a VLAN advises.
TEST_F(Containers, MacvlanOnAVlanOfAnotherNamespace) {
    const Host c;

    c.ip(veth("lower", b, "lower") + "link add tagged link lower netns " + a.name() +
         " type vlan id 7\n");
    b.ip("link set lower up\nlink add wire link lower type vlan id 7\n" + addressed(2));
    a.ip("link set tagged up\nlink add wire link tagged type macvlan\n" + addressed(1));
    greet();

    const Device near(a.add_device());
    const Device far(b.add_device("lower"));
    for (const Addresses& ends : kOnLink) Connection({near, ends.a}, {far, ends.b}).transfer();
    rping(a, kOnLink[0].a, b, kOnLink[0].b);
}

// The mode can change only while there is no namespace but the first.
class ExclusiveMode : public testing::Test {
protected:
    void SetUp() override { set_mode("exclusive"); }
    void TearDown() override {
        set_mode("shared");
        await_no_devices();
    }

    static void set_mode(const std::string& mode) {
        await("the mode " + mode,
              [&] { return Process("rdma system set netns " + mode).succeeds(); });
    }

    static Device move_in(const Host& host) {
        const int number = host.add_device();

        run("rdma dev set swr" + std::to_string(number) + " netns " + host.name());

        const Inside inside(host);
        return Device(number);
    }
};

TEST_F(ExclusiveMode, EachContainerSeesAndUsesItsOwnDevice) {
    const Host a;
    const Host b;

    a.ip(veth("wire", b, "wire") + addressed(1));
    b.ip(addressed(2));
    for (const Addresses& ends : kOnLink) a.greet(ends.b);

    const Device near = move_in(a);
    const Device far = move_in(b);
    const std::string listed = a.run("rdma dev show");
    EXPECT_TRUE(contains(listed, near.context()->device->name)) << listed;
    EXPECT_FALSE(contains(listed, far.context()->device->name)) << listed;
    EXPECT_EQ(run("rdma dev show"), "");

    for (const Addresses& ends : kOnLink) Connection({near, ends.a}, {far, ends.b}).transfer();
    rping(a, kOnLink[0].a, b, kOnLink[0].b);
}

TEST_F(ExclusiveMode, TheDeviceBelowAContainersOwnStaysOut) {
    const Host lower;
    const Host a;
    const Host b;

    lower.ip(veth("lower", b, "wire") + "link add wire link lower netns " + a.name() +
             " type macvlan\n");
    lower.add_device("lower");
    a.ip(addressed(1));
    b.ip(addressed(2));
    for (const Addresses& ends : kOnLink) a.greet(ends.b);
    EXPECT_EQ(a.run("ss -Hlun"), "");

    const Device near = move_in(a);
    const Device far = move_in(b);
    for (const Addresses& ends : kOnLink) rping(b, ends.b, a, ends.a);
}

}  // namespace
}  // namespace verbs
