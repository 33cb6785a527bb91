// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <gtest/gtest.h>

#include <filesystem>

#include "support/connection.h"

namespace verbs {

// For a QP that is meant to run out of retries.
constexpr Options kImpatient = {.timeout = 12, .retries = 2};
// For a QP that must outlast a change to the network.
constexpr Options kPatient = {.timeout = 18};

// The addresses of the two ends in one IP version.
struct Addresses {
    std::string a;
    std::string b;
};

inline const Addresses kOnLink[] = {{"192.0.2.1", "192.0.2.2"}, {"2001:db8::1", "2001:db8::2"}};
inline const Addresses kGroups[] = {{"192.0.2.1", "239.7.7.2"}, {"2001:db8::1", "ff0e::db8:2"}};

inline bool contains(const std::string& text, const std::string& part) {
    return text.find(part) != std::string::npos;
}

inline void await_no_devices() {
    await("the devices to go", [] { return std::filesystem::is_empty("/sys/class/infiniband"); });
}

// Every test ends by deleting its namespaces, which must take its devices along.
class NetworkTest : public testing::Test {
protected:
    void TearDown() override {
        a.remove();
        b.remove();
        await_no_devices();
    }

    // Joins a and b by a veth pair, with `wire` at each end.
    void cable() const {
        a.ip(veth("wire", b, "wire") + addressed(1));
        b.ip(addressed(2));
        greet();
    }

    void greet() const {
        for (const Addresses& ends : kOnLink) a.greet(ends.b);
    }

    Host a;
    Host b;
};

// Two hosts on one link, each with a device.
class PairTest : public NetworkTest {
protected:
    PairTest() : near((cable(), a.add_device())), far(b.add_device()) {}

    Connection connect(const Addresses& ends = kOnLink[0], const Options& options = {}) const {
        return {{near, ends.a}, {far, ends.b}, options};
    }

    Device near;
    Device far;
};

}  // namespace verbs
