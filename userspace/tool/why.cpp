// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <chrono>
#include <cstdio>
#include <set>
#include <thread>

#include "command.h"
#include "device.h"
#include "error.h"
#include "incident.h"

namespace swroce {
namespace {

constexpr std::chrono::milliseconds kInterval{100};

std::vector<Incident> incidents_of(const std::vector<std::string>& devices) {
    std::vector<Incident> incidents = read_incidents();

    if (!devices.empty())
        std::erase_if(incidents, [&](const Incident& one) { return one.device() != devices[0]; });
    return incidents;
}

[[noreturn]] void follow(const Arguments& arguments) {
    for (std::multiset<std::string> before;; std::this_thread::sleep_for(kInterval)) {
        std::multiset<std::string> now;

        for (const Incident& incident : incidents_of(arguments.words)) {
            const std::string identity = incident.device() + " " + std::to_string(incident.time());

            now.insert(identity);
            if (now.count(identity) <= before.count(identity)) continue;
            if (arguments.json)
                incident.json().print();
            else
                std::puts(incident.sentence().c_str());
        }
        if (std::fflush(stdout)) throw Error("cannot write output");
        before = std::move(now);
    }
}

int run(const Arguments& arguments) {
    select_devices(arguments.words);
    if (arguments.options.contains("follow")) follow(arguments);

    Json list = Json::array();
    for (const Incident& incident : incidents_of(arguments.words))
        if (arguments.json)
            list.push(incident.json());
        else
            std::puts(incident.sentence().c_str());
    if (arguments.json) list.print();
    return 0;
}

}  // namespace

const Command kWhy = {
    "why",
    "[--follow] [DEVICE]",
    "say why requests, QPs and verbs have failed",
    "Prints the latest failures and refusals, oldest first, and nothing if there are none.\n"
    "The word in brackets is the reason's stable name. You see those of your own processes,\n"
    "and root sees all. With --follow it goes on to print new ones, in JSON one to a line.\n",
    {},
    1,
    run,
    {"follow"},
};

}  // namespace swroce
