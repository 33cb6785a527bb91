// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <netlink/attr.h>

#include <cinttypes>
#include <cstdio>

#include "command.h"
#include "device.h"
#include "error.h"
#include "family.h"
#include "fault_words.h"

namespace swroce {
namespace {

using Faults = std::vector<std::pair<std::string, Fault>>;

Faults request(Family& family, const Message& message) {
    Faults faults;

    family.request(message, [&](const Attributes& reply) {
        const Attributes values = reply.nest(SWROCE_ATTR_FAULT);
        Fault fault = {{}, values.text(SWROCE_FAULT_OWNER)};

        for (const nlattr* value : values.all())
            if (const auto number = Attributes::number(value))
                fault.numbers[nla_type(value)] = *number;
        faults.emplace_back(reply.text(SWROCE_ATTR_DEVICE), fault);
    });
    return faults;
}

void print(const Faults& faults, bool json) {
    Json list = Json::array();

    for (const auto& [device, fault] : faults)
        if (json)
            list.push(fault_json(fault).set("device", device));
        else
            std::printf("%s fault %" PRIu64 ": %s: hit %" PRIu64 " of %" PRIu64 " times\n",
                        device.c_str(), fault.get(SWROCE_FAULT_ID), fault_words(fault).c_str(),
                        fault.get(SWROCE_FAULT_HITS), fault.get(SWROCE_FAULT_OCCASIONS));
    if (json) list.print();
}

Faults list(const std::vector<std::string>& devices) {
    select_devices(devices);

    Family family;
    Faults faults = request(family, family.message(SWROCE_CMD_GET_FAULTS, NLM_F_DUMP));
    if (!devices.empty())
        std::erase_if(faults, [&](const auto& fault) { return fault.first != devices[0]; });
    return faults;
}

Faults add(const std::string& device, const Fault& fault) {
    Family family;
    Message message = family.message(SWROCE_CMD_ADD_FAULT);

    message.put_text(SWROCE_ATTR_DEVICE, device).nest(SWROCE_ATTR_FAULT, [&] {
        for (const auto& [id, value] : fault.numbers) message.put_u32(id, value);
        if (!fault.owner.empty()) message.put_text(SWROCE_FAULT_OWNER, fault.owner);
    });
    return request(family, message);
}

Faults clear(const std::string& device, std::span<const std::string> words) {
    if (words.size() > 1) throw UsageError("'" + words[1] + "' is one word too many");
    const uint32_t id = words.empty() ? 0 : parse_whole("the fault to clear", words[0], 1);

    Family family;
    Message message = family.message(SWROCE_CMD_CLEAR_FAULTS);
    message.put_text(SWROCE_ATTR_DEVICE, device);
    if (id) message.put_u32(SWROCE_ATTR_FAULT_ID, id);
    return request(family, message);
}

Faults change(const std::string& device, std::span<const std::string> words) try {
    return words[0] == "clear" ? clear(device, words.subspan(1)) : add(device, parse_fault(words));
} catch (const UsageError&) {
    throw;
} catch (const Error& error) {
    throw Error(device + ": " + error.what(), error.code());
}

int run(const Arguments& arguments) {
    const auto& words = arguments.words;

    print(words.size() < 2 ? list(words) : change(words[0], std::span(words).subspan(1)),
          arguments.json);
    return 0;
}

}  // namespace

const Command kFault = {
    "fault",
    "[DEVICE [FAULT [OPTION]... | clear [ID]]]",
    "make requests, verbs or packets fail on demand",
    "With no FAULT, lists the faults and their hits. A FAULT is one of:\n"
    "\n"
    "  completion STATUS    such as retry-exceeded, rnr-retry-exceeded or remote-access\n"
    "  verb NAME [errno E]  such as reg_mr, create_qp, modify_qp or post_send\n"
    "  event NAME           qp-fatal, qp-request, qp-access, cq-error, srq-error, device-fatal\n"
    "  port-down [for TIME]\n"
    "  drop                 outgoing packets\n"
    "  delay TIME           outgoing packets; TIME is such as 500us, 20ms or 2s\n"
    "\n"
    "drop and delay hit every time, and the others once, unless an OPTION says otherwise:\n"
    "\n"
    "  after N              let N pass first\n"
    "  count N|all          hit so many times\n"
    "  probability P        such as 0.01 or 1%; with 'seed N' the same ones are hit again\n"
    "  qp N                 only this QP\n"
    "  process ID|NAME      only this process, or kernel module\n"
    "\n"
    "  swroce fault swr0 completion retry-exceeded after 100 process my_server\n",
    {},
    SIZE_MAX,
    run,
};

}  // namespace swroce
