// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A verb that is refused, by the module, the RDMA core or the provider; and who may hear of it.
#include <sys/resource.h>

#include "fixture.h"

namespace verbs {
namespace {

using WhyVerb = DiagnosisTest;

TEST_F(WhyVerb, ValueOutOfRangeIsToldOnce) {
    const uint64_t before = device_counter(0, "refused_verbs");

    EXPECT_THROW(Endpoint(near, {.sges = 33}), std::system_error);
    EXPECT_TRUE(has(latest_why(),
                    "create_qp failed with EINVAL: max_send_sge is 33, and the limit "
                    "is 32 [out-of-range]"));
    EXPECT_EQ(device_counter(0, "refused_verbs"), before + 1);
}

TEST_F(WhyVerb, EachMistakeOnTheWayToRtr) {
    const Endpoint a(near), b(far);
    const auto attempt = [&](const std::function<void(ibv_qp_attr&, int&)>& change) {
        EXPECT_NE(try_rtr(a, b, near.path_to(far.gid(Family::kIpv4)), change), 0);
    };

    attempt([](ibv_qp_attr& attr, int&) { attr.ah_attr.grh.sgid_index = 99; });
    attempt([](ibv_qp_attr& attr, int&) { attr.ah_attr.is_global = 0; });
    attempt([&](ibv_qp_attr& attr, int&) { attr.ah_attr.grh.dgid = far.gid(Family::kIpv6); });
    attempt(
        [](ibv_qp_attr& attr, int&) { attr.ah_attr.grh.dgid = parse_gid("::ffff:192.0.2.99"); });
    attempt([](ibv_qp_attr&, int& mask) { mask &= ~IBV_QP_RQ_PSN; });
    attempt([](ibv_qp_attr&, int& mask) { mask |= IBV_QP_SQ_PSN; });
    attempt([](ibv_qp_attr& attr, int&) { attr.qp_state = IBV_QPS_RTS; });
    EXPECT_EQ(a.try_post(write()), EINVAL);

    const std::string said = why(a);
    for (const char* part :
         {"no GID at sgid_index 99", "[no-grh]", "and 2001:db8::2 are not both IPv4",
          "192.0.2.99, or the router to it, does not answer", "RTR needs IBV_QP_RQ_PSN",
          "RTR does not take IBV_QP_SQ_PSN", "cannot go from INIT to RTS",
          "post_send failed with EINVAL: the QP is in state INIT"})
        EXPECT_TRUE(has(said, part));
    EXPECT_EQ(std::ranges::count(said, '\n'), 8) << said;
}

TEST_F(WhyVerb, EachMistakeInARegistration) {
    const Memory memory(kMiB);
    const auto attempt = [&](void* address, int access) {
        EXPECT_EQ(ibv_reg_mr(near.pd(), address, kMiB, access), nullptr);
        return latest_why();
    };

    EXPECT_TRUE(has(attempt(memory.all().data(), IBV_ACCESS_REMOTE_WRITE), "[needs-local-write]"));
    EXPECT_TRUE(
        has(attempt(reinterpret_cast<void*>(0x1000), 0), "1048576 bytes at 0x1000 are not"));
    in_child([&] {
        const rlimit limit = {64 * kKiB, 64 * kKiB};

        check(setrlimit(RLIMIT_MEMLOCK, &limit) || setuid(1000) ? -1 : 0, "becoming a user");
        EXPECT_EQ(ibv_reg_mr(near.pd(), memory.all().data(), kMiB, 0), nullptr);
    });
    EXPECT_TRUE(has(latest_why(), "ulimit -l allows 65536 [memlock-limit]"));
}

TEST_F(WhyVerb, ObjectInUse) {
    EXPECT_EQ(ibv_dealloc_pd(near.pd()), EBUSY);
    EXPECT_TRUE(has(latest_why(), "dealloc_pd failed with EBUSY: another object still uses it"));
}

// Other users may not be able to reach the build folder.
struct WhyPrivate : DiagnosisTest {
    static void SetUpTestSuite() { shell("install -m 755 \"$(command -v swroce)\" /tmp/swroce"); }

    static std::string seen_by(int uid) {
        return output_of("setpriv --reuid " + std::to_string(uid) + " /tmp/swroce why");
    }

    // What this makes belongs to `uid`.
    template <class Object, class... Arguments>
    static std::unique_ptr<Object> made_by(int uid, const Arguments&... arguments) {
        check(seteuid(uid), "seteuid");
        auto object = std::make_unique<Object>(arguments...);
        check(seteuid(0), "seteuid");
        return object;
    }
};

TEST_F(WhyPrivate, EachUserLearnsOnlyItsOwnHalf) {
    const auto a = made_by<Endpoint>(1001, near), b = made_by<Endpoint>(1002, far);
    const auto small = made_by<Region>(1002, far.pd(), size_t{100});

    a->connect_to(*b);
    b->connect_to(*a);
    EXPECT_TRUE(failed_for(a->run(write_to(small->at(0), 101)), IBV_WC_REM_ACCESS_ERR,
                           SWROCE_REASON_PEER_DENIED_ACCESS));

    const std::string requester = seen_by(1001), responder = seen_by(1002);
    EXPECT_TRUE(has(requester, "[peer-denied-access]"));
    EXPECT_EQ(std::ranges::count(requester, '\n'), 1);
    EXPECT_FALSE(has(requester, hex(small->address())));
    EXPECT_TRUE(has(responder, "outside the 100 bytes at " + hex(small->address())));
    EXPECT_EQ(std::ranges::count(responder, '\n'), 1);
    EXPECT_EQ(seen_by(1003), "");
}

TEST_F(WhyPrivate, AnotherUsersKeyLooksLikeNone) {
    const Pd pd(check(ibv_alloc_pd(near.context()), "ibv_alloc_pd"));
    const auto secret = made_by<Region>(1004, pd.get(), size_t{100});

    for (const uint32_t flip : {0, 1}) {
        const auto link = made_by<Link>(1005, near, far);
        Request request = write();

        request.sges[0].lkey = secret->mr->lkey ^ flip;
        EXPECT_TRUE(
            failed_for(link->a.run(request), IBV_WC_LOC_PROT_ERR, SWROCE_REASON_UNKNOWN_LKEY));
    }
}

TEST_F(WhyPrivate, OneUserCannotPushOutTheRecordsOfAnother) {
    const auto refuse = [&](int uid, int times) {
        check(seteuid(uid), "seteuid");
        for (int i = 0; i < times; i++)
            EXPECT_EQ(ibv_create_cq(near.context(), 0, nullptr, nullptr, 0), nullptr);
        check(seteuid(0), "seteuid");
    };

    refuse(1006, 1);
    refuse(1007, 600);
    EXPECT_TRUE(has(seen_by(1006), "cqe is 0, and the limit is 1"));
    EXPECT_GE(std::ranges::count(seen_by(1007), '\n'), 128);
}

}  // namespace
}  // namespace verbs
