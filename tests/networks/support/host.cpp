// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "host.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <netdb.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <sstream>

namespace verbs {
namespace {

constexpr char kOwnNamespace[] = "/proc/thread-self/ns/net";

int open_namespace(const std::string& path) {
    return open(path.c_str(), O_RDONLY | O_CLOEXEC);
}

std::string path_of(const Host& host) {
    return "/run/netns/" + host.name();
}

int socket_in(const Host& host, int family, int type) {
    const Inside inside(host);

    return socket(family, type | SOCK_CLOEXEC, 0);
}

ifreq request_for(const std::string& netdev) {
    ifreq request = {};

    netdev.copy(request.ifr_name, sizeof(request.ifr_name) - 1);
    return request;
}

}  // namespace

Host::Host() {
    static int count;
    const Descriptor home(open_namespace(kOwnNamespace), kOwnNamespace);

    name_ = "host" + std::to_string(++count);
    mkdir("/run/netns", 0755);
    const Descriptor file(creat(path_of(*this).c_str(), 0600), "creating a namespace's file");
    check(unshare(CLONE_NEWNET), "unshare");
    check(mount(kOwnNamespace, path_of(*this).c_str(), nullptr, MS_BIND, nullptr), "mount");
    check(setns(home, CLONE_NEWNET), "setns");
    set("ipv6/conf/default/accept_dad", 0);
    set_up("lo", true);
}

void Host::remove() const {
    umount2(path_of(*this).c_str(), MNT_DETACH);
    unlink(path_of(*this).c_str());
}

std::string Host::run(const std::string& command, const std::string& input) const {
    const Inside inside(*this);

    return verbs::run(command, input);
}

void Host::set(const std::string& setting, int value) const {
    const Inside inside(*this);

    write_text("/proc/sys/net/" + setting, std::to_string(value));
}

void Host::set_up(const std::string& netdev, bool up) const {
    const Descriptor control(socket_in(*this, AF_INET, SOCK_DGRAM), "socket");
    ifreq request = request_for(netdev);

    check(ioctl(control, SIOCGIFFLAGS, &request), "SIOCGIFFLAGS");
    request.ifr_flags = static_cast<short>((request.ifr_flags & ~IFF_UP) | (up ? IFF_UP : 0));
    check(ioctl(control, SIOCSIFFLAGS, &request), "SIOCSIFFLAGS");
}

void Host::set_ipv4(const std::string& netdev, const std::string& address) const {
    const Descriptor control(socket_in(*this, AF_INET, SOCK_DGRAM), "socket");
    const sockaddr_in value = {.sin_family = AF_INET, .sin_addr = {inet_addr(address.c_str())}};
    ifreq request = request_for(netdev);

    memcpy(&request.ifr_addr, &value, sizeof(value));
    check(ioctl(control, SIOCSIFADDR, &request), "SIOCSIFADDR");
}

uint64_t Host::bytes_received(const std::string& netdev) const {
    const Inside inside(*this);
    std::istringstream table(read_text("/proc/thread-self/net/dev"));
    uint64_t bytes = 0;

    for (std::string word; table >> word;)
        if (word == netdev + ":" && table >> bytes) return bytes;
    throw std::runtime_error("no netdev " + netdev);
}

void Host::greet(const std::string& address, const std::string& netdev) const {
    const addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_DGRAM};
    addrinfo* found = nullptr;

    check(getaddrinfo(address.c_str(), "9", &hints, &found) ? EINVAL : 0, "getaddrinfo");

    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> to(found, freeaddrinfo);
    const Descriptor sender(socket_in(*this, to->ai_family, SOCK_DGRAM), "socket");
    check(setsockopt(sender, SOL_SOCKET, SO_BINDTODEVICE, netdev.data(), netdev.size()),
          "SO_BINDTODEVICE");
    // If the link is not ready yet, only time is lost.
    sendto(sender, "", 0, 0, to->ai_addr, to->ai_addrlen);
}

int Host::add_device(const std::string& netdev) const {
    static int count;

    run("rdma link add swr" + std::to_string(++count) + " type swroce netdev " + netdev);
    return count;
}

Inside::Inside(const Host& host) : home_(open_namespace(kOwnNamespace), kOwnNamespace) {
    check(setns(Descriptor(open_namespace(path_of(host)), "opening a namespace"), CLONE_NEWNET),
          "setns");
}

Inside::~Inside() {
    if (setns(home_, CLONE_NEWNET)) abort();
}

Capture::Capture(const Host& host, const std::string& netdev)
    : socket_(socket_in(host, AF_PACKET, SOCK_RAW | SOCK_NONBLOCK), "socket") {
    const int room = 32 << 20;
    ifreq request = request_for(netdev);

    check(ioctl(socket_, SIOCGIFINDEX, &request), "SIOCGIFINDEX");
    check(setsockopt(socket_, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room)), "setsockopt");

    const sockaddr_ll link = {.sll_family = AF_PACKET,
                              .sll_protocol = htons(ETH_P_ALL),
                              .sll_ifindex = request.ifr_ifindex};
    check(bind(socket_, reinterpret_cast<const sockaddr*>(&link), sizeof(link)), "bind");
}

std::vector<Frame> Capture::take() const {
    std::vector<Frame> frames;
    Frame buffer(1 << 17);
    ssize_t size;

    while ((size = recv(socket_, buffer.data(), buffer.size(), 0)) > 0)
        frames.emplace_back(buffer.begin(), buffer.begin() + size);
    return frames;
}

std::string veth(const std::string& name, const Host& other, const std::string& peer_name) {
    // If both ends have the same index, the kernel takes up to a second to notice the carrier.
    static int index = 1000;

    return "link add " + name + " up index " + std::to_string(index += 100) +
           " type veth peer name " + peer_name + " netns " + other.name() + "\n";
}

std::string addressed(int number, const std::string& netdev) {
    const std::string n = std::to_string(number);

    return "link set " + netdev + " up\naddress add 192.0.2." + n + "/24 dev " + netdev +
           "\naddress add 2001:db8::" + n + "/64 nodad dev " + netdev + "\n";
}

}  // namespace verbs
