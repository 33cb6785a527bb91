// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Each allocation fails in turn while the module is loaded, a link added or a setting changed.
// The calls are made from here, as a program that did it would inherit no fault.
#include <fcntl.h>
#include <linux/genetlink.h>
#include <rdma/rdma_netlink.h>
#include <rdma/swroce-netlink.h>
#include <sys/klog.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include <cstring>

#include "sweep.h"

namespace verbs {
namespace {

// A file and its name. The driver allocates from neither.
const std::set<std::string> kSysfsCaches = {"kernfs_node_cache", "kmalloc-8"};

template <class T>
std::string raw(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

std::string attribute(uint16_t type, const std::string& value) {
    const std::string whole =
        raw(nlattr{static_cast<uint16_t>(NLA_HDRLEN + value.size()), type}) + value;

    return whole + std::string(-whole.size() & 3, 0);
}

std::string text_attribute(uint16_t type, const std::string& text) {
    return attribute(type, text + '\0');
}

// The fault may hit this socket too, and an inode that cannot be had is reported as ENFILE.
int open_netlink(int protocol) {
    const int fd = socket(AF_NETLINK, SOCK_RAW, protocol);

    if (fd < 0 && errno == ENFILE) errno = ENOMEM;
    return fd;
}

// Returns what the kernel has said before its acknowledgement.
std::string ask(int protocol, uint16_t type, const std::string& body) {
    const Descriptor netlink(open_netlink(protocol), "socket");
    const std::string request = raw(nlmsghdr{static_cast<uint32_t>(NLMSG_HDRLEN + body.size()),
                                             type, NLM_F_REQUEST | NLM_F_ACK}) +
                                body;
    std::string answer;

    check(send(netlink, request.data(), request.size(), 0) < 0 ? -1 : 0, "send");
    for (;;) {
        struct {
            nlmsghdr header;
            int error;
            char rest[4096];
        } reply;
        const ssize_t length = recv(netlink, &reply, sizeof(reply), MSG_DONTWAIT);

        check(length < 0 ? -1 : 0, "recv");
        if (reply.header.nlmsg_type == NLMSG_ERROR) {
            check(-reply.error, "netlink");
            return answer;
        }
        answer += raw(reply).substr(0, length);
    }
}

uint16_t settings_family() {
    const std::string answer = ask(NETLINK_GENERIC, GENL_ID_CTRL,
                                   raw(genlmsghdr{CTRL_CMD_GETFAMILY, 1}) +
                                       text_attribute(CTRL_ATTR_FAMILY_NAME, SWROCE_GENL_NAME));
    const std::string header = raw(nlattr{NLA_HDRLEN + sizeof(uint16_t), CTRL_ATTR_FAMILY_ID});
    uint16_t id = 0;

    memcpy(&id, &answer.at(answer.find(header, NLMSG_HDRLEN + GENL_HDRLEN) + NLA_HDRLEN),
           sizeof(id));
    return id;
}

void add_link(int number) {
    ask(NETLINK_RDMA, RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_NEWLINK),
        text_attribute(RDMA_NLDEV_ATTR_DEV_NAME, "swr" + std::to_string(number)) +
            text_attribute(RDMA_NLDEV_ATTR_LINK_TYPE, "swroce") +
            text_attribute(RDMA_NLDEV_ATTR_NDEV_NAME, "veth" + std::to_string(number)));
}

bool exists(const std::string& path) {
    return !access(path.c_str(), F_OK);
}

void unload() {
    check(syscall(SYS_delete_module, "swroce", O_NONBLOCK), "delete_module");
}

// Between two QPs of swr0, or to swr1.
void expect_traffic(int peer) {
    const Device near(0);
    const Device far(peer);
    const Region source(near.pd(), 5000);
    const Region target(far.pd(), 5000);

    fill(source.all());
    ASSERT_TRUE(succeeded(Link(near, far).a.run({IBV_WR_RDMA_WRITE, {source.sge()}, target.at(0)}),
                          IBV_WC_RDMA_WRITE));
    EXPECT_TRUE(same(source.all(), target.all()));
}

TEST(Administration, ChangeSetting) {
    const uint16_t family = settings_family();
    const std::string device = text_attribute(SWROCE_ATTR_DEVICE, "swr0");
    uint32_t window = 1000;

    // Netlink's own error, where there is no memory for the message or the acknowledgement.
    sweep(1, [&](Fault& fault) {
        const std::string setting = attribute(SWROCE_SETTING_MAX_WINDOW, raw(++window));
        std::string answer;

        fault.survive(
            [&] {
                ask(NETLINK_GENERIC, family,
                    raw(genlmsghdr{SWROCE_CMD_SET, SWROCE_GENL_VERSION}) + device +
                        attribute(SWROCE_ATTR_SETTINGS | NLA_F_NESTED, setting));
                answer = ask(NETLINK_GENERIC, family,
                             raw(genlmsghdr{SWROCE_CMD_GET, SWROCE_GENL_VERSION}) + device);
            },
            {ENOBUFS});
        EXPECT_NE(answer.find(setting), std::string::npos);
    });
    shell("swroce set swr0 max_window 16384");
}

TEST(Administration, LoadModule) {
    utsname kernel = {};

    ASSERT_EQ(uname(&kernel), 0);
    const std::string image =
        read_text(std::string("/lib/modules/") + kernel.release + "/swroce.ko");

    const auto load = [&](const char* parameters) {
        return static_cast<int>(syscall(SYS_init_module, image.data(), image.size(), parameters));
    };
    const NthAllocation meter;

    unload();
    choose_failing_caches(kSysfsCaches);
    // The loader's own vmalloc() prints a stack trace when it fails. A load with a bad parameter
    // ends after that and before any code of ours, so it tells how many allocations to leave out.
    meter.arm(1'000'000);
    const int error = load("roce_v1=maybe") ? errno : 0;
    const unsigned loaders = 1'000'000 - meter.disarm();

    ASSERT_EQ(error, EINVAL);
    sweep(10, [&](Fault& fault) {
        fault.survive([&] { check(load(""), "init_module"); });
        EXPECT_NE(settings_family(), 0);
        unload();
        if (!fault.nth()) fault.skip(loaders);
    });
    choose_failing_caches();
    shell("modprobe swroce");
    add_link(0);
    add_link(1);
    expect_traffic(1);
}

std::string take_kernel_log() {
    constexpr int kReadAndClear = 4;
    std::string log(64 * kKiB, 0);
    const int length = klogctl(kReadAndClear, log.data(), static_cast<int>(log.size()));

    check(length < 0 ? -1 : 0, "klogctl");
    return log.substr(0, length);
}

// The core makes thousands of like allocations for a device, and two kinds are left out: those of
// its sysfs files, and all but the first and last of its MAD receive buffers.
TEST(Administration, AddLink) {
    const unsigned buffers =
        std::stoul(read_text("/sys/module/ib_core/parameters/recv_queue_size"));
    std::set<std::string> spared = kSysfsCaches;
    bool skipped = false;

    // ib_uverbs leaks the empty node that a failed radix_tree_insert() leaves in its table of
    // methods. The driver has no radix tree or xarray of its own.
    spared.insert("radix_tree_node");
    shell("rdma link delete swr0 && rdma link delete swr1");
    choose_failing_caches(spared);
    sweep(6, [&](Fault& fault) {
        const int error = fault.during([] { add_link(0); });

        if (!skipped && take_kernel_log().find("post receive WRs") != std::string::npos) {
            fault.skip(buffers - 2);
            skipped = true;
        }
        // The core drops a GID or a client, such as the CM, that finds no memory, and says that
        // all went well. So only a second try, or one with no fault, has to carry traffic.
        if (error) {
            EXPECT_TRUE(error == ENOMEM || error == ENOBUFS) << strerror(error);
            // ENOBUFS: it was the acknowledgement that found no memory.
            if (error == ENOBUFS && exists("/sys/class/infiniband/swr0"))
                shell("rdma link delete swr0");
            EXPECT_FALSE(exists("/sys/class/infiniband/swr0"));
            EXPECT_EQ(read_text("/proc/net/udp").find(":12B7 "), std::string::npos) << "port 4791";
            add_link(0);
        }
        if (error || !fault.injected()) expect_traffic(0);
        shell("rdma link delete swr0");
    });
    choose_failing_caches();
    add_link(0);
    add_link(1);
    expect_traffic(1);
}

}  // namespace
}  // namespace verbs
