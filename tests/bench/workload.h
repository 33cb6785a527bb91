// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "side.h"
#include "traffic.h"

// Keeps a side's receive queue full.
class Receiver {
public:
    explicit Receiver(const Side& side);

    // Returns once this many messages have arrived in all.
    void await(uint64_t total);

private:
    const Side& side_;
    uint64_t received_ = 0;
};

// Keeps `depth` requests in flight between two connected sides.
class Workload : public Traffic {
public:
    Workload(const Side& near, const Side& far);

    Laps run(uint64_t operations, bool checked) override;
    verbs::Bytes source() const override { return source_.data(); }
    verbs::Bytes destination() const override { return destination_.data(); }

private:
    const Side& near_;
    const Side& source_;
    const Side& destination_;
    std::optional<Receiver> receiver_;
    uint64_t completed_ = 0;
};
