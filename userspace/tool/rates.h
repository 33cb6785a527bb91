// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What the devices and their QPs did between two moments.
#pragma once

#include <string>
#include <vector>

#include "rdma.h"

namespace swroce {

struct QpRates {
    // Its figures are the latest readings.
    QueuePair qp;
    // Each figure's growth per second, which means something for those that count.
    Figures per_second;
};

struct DeviceRates {
    std::string name;
    Figures per_second;
    // The counters of dropped packets that grew, per second.
    Figures drops;
    // The busiest first.
    std::vector<QpRates> qps;
};

class RateMeter {
public:
    // Of all devices, or of the one that `names` has.
    explicit RateMeter(std::vector<std::string> names);

    // Since the last call, or since it was made.
    std::vector<DeviceRates> read();

private:
    struct Sample {
        double seconds = 0;
        Figures counters;
        std::map<uint32_t, QueuePair> qps;
    };

    Sample sample(uint32_t device);
    static DeviceRates compare(const std::string& name, const Sample& before, const Sample& now);

    std::vector<std::string> names_;
    Rdma rdma_;
    // By index, which unlike a name is not soon reused.
    std::map<uint32_t, Sample> last_;
};

}  // namespace swroce
