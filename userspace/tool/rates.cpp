// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "rates.h"

#include <algorithm>
#include <cerrno>
#include <ctime>

#include "device.h"
#include "error.h"

namespace swroce {
namespace {

constexpr const char* kDropPrefixes[] = {
    "tx_no_route",   "tx_mtu_exceeded", "tx_dropped",   "rx_malformed",  "rx_icrc_errors",
    "rx_unknown_qp", "rx_bad_",         "rx_no_memory", "rx_uc_refused", "out_of_buffer",
};

bool counts_drops(const std::string& name) {
    return std::ranges::any_of(kDropPrefixes, [&](auto start) { return name.starts_with(start); });
}

double now_in_seconds() {
    timespec now = {};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return double(now.tv_sec) + double(now.tv_nsec) / 1e9;
}

// Rounds up, so that one event in a long interval still shows.
Figures growth(const Figures& before, const Figures& now, double seconds) {
    Figures rates;
    for (const auto& [name, value] : now) {
        const uint64_t old = before.contains(name) ? before.at(name) : 0;
        // A QP that was reset counts from zero again.
        const uint64_t added = value >= old ? value - old : value;
        rates[name] = added ? std::max<uint64_t>(1, uint64_t(double(added) / seconds)) : 0;
    }
    return rates;
}

uint64_t traffic(const QpRates& rates) {
    uint64_t bytes = 0;
    for (const char* name : {"tx_bytes", "rx_bytes"})
        if (rates.per_second.contains(name)) bytes += rates.per_second.at(name);
    return bytes;
}

}  // namespace

RateMeter::RateMeter(std::vector<std::string> names) : names_(std::move(names)) {
    read();
}

RateMeter::Sample RateMeter::sample(uint32_t device) {
    Sample sample = {now_in_seconds(), rdma_.counters(device), {}};
    for (QueuePair& qp : rdma_.queue_pairs(device)) sample.qps[qp.number] = std::move(qp);
    return sample;
}

DeviceRates RateMeter::compare(const std::string& name, const Sample& before, const Sample& now) {
    const double seconds = now.seconds - before.seconds;
    DeviceRates rates = {name, growth(before.counters, now.counters, seconds), {}, {}};
    for (const auto& [counter, rate] : rates.per_second)
        if (rate && counts_drops(counter)) rates.drops[counter] = rate;

    for (const auto& [number, qp] : now.qps) {
        const Figures old = before.qps.contains(number) ? before.qps.at(number).figures : Figures();
        rates.qps.push_back({qp, growth(old, qp.figures, seconds)});
    }
    std::ranges::stable_sort(rates.qps, std::greater(), traffic);
    return rates;
}

std::vector<DeviceRates> RateMeter::read() {
    std::vector<DeviceRates> rates;
    std::map<uint32_t, Sample> samples;
    for (const Device& device : select_devices(names_)) {
        if (!device.index) continue;
        const uint32_t index = *device.index;
        try {
            samples[index] = sample(index);
        } catch (const Error& error) {
            // The core's word for a device that has just gone.
            if (error.code() == EINVAL) continue;
            throw;
        }
        if (last_.contains(index))
            rates.push_back(compare(device.name, last_[index], samples[index]));
    }
    last_ = std::move(samples);
    return rates;
}

}  // namespace swroce
