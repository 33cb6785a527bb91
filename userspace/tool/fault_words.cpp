// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "fault_words.h"

#include <rdma/swroce-netlink.h>

#include <cerrno>
#include <charconv>
#include <cmath>
#include <set>
#include <utility>

#include "error.h"
#include "names.h"
#include "system.h"

namespace swroce {
namespace {

constexpr size_t kLongestName = 15;
constexpr int kLastErrno = EHWPOISON;

constexpr Name kKinds[] = {
    {SWROCE_FAULT_KIND_COMPLETION, "completion"},
    {SWROCE_FAULT_KIND_VERB, "verb"},
    {SWROCE_FAULT_KIND_EVENT, "event"},
    {SWROCE_FAULT_KIND_PORT_DOWN, "port-down"},
    {SWROCE_FAULT_KIND_DROP, "drop"},
    {SWROCE_FAULT_KIND_DELAY, "delay"},
};

constexpr Name kEvents[] = {
    {SWROCE_EVENT_QP_FATAL, "qp-fatal"},   {SWROCE_EVENT_QP_REQUEST, "qp-request"},
    {SWROCE_EVENT_QP_ACCESS, "qp-access"}, {SWROCE_EVENT_CQ_ERROR, "cq-error"},
    {SWROCE_EVENT_SRQ_ERROR, "srq-error"}, {SWROCE_EVENT_DEVICE_FATAL, "device-fatal"},
};

constexpr Name kOptions[] = {
    {SWROCE_FAULT_AFTER, "after"},
    {SWROCE_FAULT_COUNT, "count"},
    {SWROCE_FAULT_CHANCE, "probability"},
    {SWROCE_FAULT_SEED, "seed"},
    {SWROCE_FAULT_QPN, "qp"},
    {SWROCE_FAULT_PID, "process"},
    {SWROCE_FAULT_ERRNO, "errno"},
    {SWROCE_FAULT_DURATION_US, "for"},
};

constexpr Name kUnits[] = {{1'000'000, "s"}, {1000, "ms"}, {1, "us"}};

// The word after the kind. The verbs and statuses that no fault can give end their tables.
Names choices_of(uint64_t kind) {
    constexpr size_t kVerbsThatCannotFail = 6;

    if (kind == SWROCE_FAULT_KIND_COMPLETION) return kStatuses.first(kStatuses.size() - 1);
    if (kind == SWROCE_FAULT_KIND_VERB) return kVerbs.first(kVerbs.size() - kVerbsThatCannotFail);
    return kind == SWROCE_FAULT_KIND_EVENT ? kEvents : Names();
}

// A decimal times the one of `units` that follows it. 0 if it is not that, or is above `most`.
uint32_t parse_quantity(const std::string& text, Names units, uint32_t most) {
    double value = 0;
    const char* rest =
        std::from_chars(text.data(), text.data() + text.size(), value, std::chars_format::fixed)
            .ptr;

    for (const auto& [scale, unit] : units)
        if (rest == std::string(unit) && value > 0 && value * scale <= most)
            return static_cast<uint32_t>(std::llround(value * scale));
    return 0;
}

uint32_t parse_duration(const std::string& what, const std::string& text) {
    constexpr uint32_t kHour = 3'600'000'000;

    if (const uint32_t us = parse_quantity(text, kUnits, kHour)) return us;
    throw UsageError(what + " must be a time such as 500us, 20ms or 2s, up to an hour, not '" +
                     text + "'");
}

uint32_t parse_chance(const std::string& text) {
    constexpr Name kForms[] = {{SWROCE_FAULT_CERTAIN, ""}, {SWROCE_FAULT_CERTAIN / 100, "%"}};

    if (const uint32_t chance = parse_quantity(text, kForms, SWROCE_FAULT_CERTAIN)) return chance;
    throw UsageError("probability must be from 0.000001 to 1, or such as 5%, not '" + text + "'");
}

uint32_t parse_errno(const std::string& text) {
    for (int number = 1; number <= kLastErrno; number++)
        if (text == errno_name(number)) return number;
    throw UsageError("errno must be a name such as ENOMEM, not '" + text + "'");
}

void parse_process(Fault& fault, const std::string& text) {
    if (text.find_first_not_of("0123456789") == std::string::npos)
        fault.numbers[SWROCE_FAULT_PID] = parse_whole("process", text, 1);
    else if (text.find('/') != std::string::npos)
        throw UsageError("process must be an id or a name without its path, not '" + text + "'");
    else
        fault.owner = text.substr(0, kLongestName);  // as the kernel cuts a process's name
}

void parse_option(Fault& fault, uint32_t id, const std::string& name, const std::string& text) {
    const uint64_t kind = fault.get(SWROCE_FAULT_KIND);

    if ((id == SWROCE_FAULT_ERRNO && kind != SWROCE_FAULT_KIND_VERB) ||
        (id == SWROCE_FAULT_DURATION_US && kind != SWROCE_FAULT_KIND_PORT_DOWN))
        throw UsageError("'" + name + "' does not go with " + word_for(kKinds, kind));

    if (id == SWROCE_FAULT_PID)
        parse_process(fault, text);
    else if (id == SWROCE_FAULT_CHANCE)
        fault.numbers[id] = parse_chance(text);
    else if (id == SWROCE_FAULT_ERRNO)
        fault.numbers[id] = parse_errno(text);
    else if (id == SWROCE_FAULT_DURATION_US)
        fault.numbers[id] = parse_duration(name, text);
    else if (id != SWROCE_FAULT_COUNT || text != "all")
        fault.numbers[id] =
            parse_whole(name, text, id == SWROCE_FAULT_COUNT || id == SWROCE_FAULT_QPN);
}

void add_defaults(Fault& fault, const std::set<uint32_t>& given) {
    const uint64_t kind = fault.get(SWROCE_FAULT_KIND), what = fault.get(SWROCE_FAULT_WHAT);
    const bool modifies = what == SWROCE_VERB_MODIFY_QP || what == SWROCE_VERB_MODIFY_SRQ;

    if (given.contains(SWROCE_FAULT_SEED) && !given.contains(SWROCE_FAULT_CHANCE))
        throw UsageError("seed needs a probability");
    if (kind == SWROCE_FAULT_KIND_VERB)
        fault.numbers.emplace(SWROCE_FAULT_ERRNO, modifies ? EINVAL : ENOMEM);
    if (kind < SWROCE_FAULT_KIND_DROP && !given.contains(SWROCE_FAULT_COUNT) &&
        !given.contains(SWROCE_FAULT_CHANCE))
        fault.numbers[SWROCE_FAULT_COUNT] = 1;
}

std::string duration_text(uint64_t us) {
    for (const auto& [scale, unit] : kUnits)
        if (us % scale == 0) return std::to_string(us / scale) + unit;
    return {};
}

bool is_random(const Fault& fault) {
    return fault.get(SWROCE_FAULT_CHANCE) < SWROCE_FAULT_CERTAIN;
}

}  // namespace

uint32_t parse_whole(const std::string& what, const std::string& text, uint32_t least) {
    const bool hex = text.starts_with("0x");
    const char* end = text.data() + text.size();
    uint32_t value = 0;
    const auto [stop, error] =
        std::from_chars(text.data() + (hex ? 2 : 0), end, value, hex ? 16 : 10);

    if (stop != end || error != std::errc() || value < least)
        throw UsageError(format("%s must be a whole number from %u to %u, not '%s'", what.c_str(),
                                least, UINT32_MAX, text.c_str()));
    return value;
}

Fault parse_fault(std::span<const std::string> words) {
    const auto take = [&](const std::string& for_word) -> const std::string& {
        if (words.empty()) throw UsageError(for_word + " needs a value");
        return std::exchange(words, words.subspan(1)).front();
    };
    const std::string& first = take("a fault");
    const uint32_t kind = number_for(kKinds, first, "a fault");
    Fault fault = {{{SWROCE_FAULT_KIND, kind}}, {}};
    std::set<uint32_t> given;

    if (kind == SWROCE_FAULT_KIND_DELAY)
        fault.numbers[SWROCE_FAULT_DURATION_US] = parse_duration(first, take(first));
    else if (!choices_of(kind).empty())
        fault.numbers[SWROCE_FAULT_WHAT] = number_for(choices_of(kind), take(first), first);

    while (!words.empty()) {
        const std::string& name = take("");
        const uint32_t id = number_for(kOptions, name, "what follows " + first);

        if (!given.insert(id).second) throw UsageError(name + " is given twice");
        parse_option(fault, id, name, take(name));
    }
    add_defaults(fault, given);
    return fault;
}

std::string fault_words(const Fault& fault) {
    const uint64_t kind = fault.get(SWROCE_FAULT_KIND);
    const auto number = [&](int id) { return std::to_string(fault.get(id)); };
    std::string text = word_for(kKinds, kind);

    if (!choices_of(kind).empty())
        text += " " + word_for(choices_of(kind), fault.get(SWROCE_FAULT_WHAT));
    if (fault.has(SWROCE_FAULT_DURATION_US))
        text += (kind == SWROCE_FAULT_KIND_DELAY ? " " : " for ") +
                duration_text(fault.get(SWROCE_FAULT_DURATION_US));
    if (fault.has(SWROCE_FAULT_ERRNO))
        text += " errno " + errno_name(fault.get(SWROCE_FAULT_ERRNO));
    if (fault.has(SWROCE_FAULT_AFTER)) text += " after " + number(SWROCE_FAULT_AFTER);
    text += " count " + (fault.has(SWROCE_FAULT_COUNT) ? number(SWROCE_FAULT_COUNT) : "all");
    if (is_random(fault))
        text += format(" probability %g%% seed %s", fault.get(SWROCE_FAULT_CHANCE) / 1e4,
                       number(SWROCE_FAULT_SEED).c_str());
    if (fault.has(SWROCE_FAULT_QPN)) text += " qp " + number(SWROCE_FAULT_QPN);
    if (fault.has(SWROCE_FAULT_PID)) text += " process " + number(SWROCE_FAULT_PID);
    return fault.owner.empty() ? text : text + " process " + quoted(printable(fault.owner));
}

Json fault_json(const Fault& fault) {
    return Json::object()
        .set("id", fault.get(SWROCE_FAULT_ID))
        .set("kind", word_for(kKinds, fault.get(SWROCE_FAULT_KIND)))
        .set("fault", fault_words(fault))
        .set("seed", is_random(fault) ? Json(fault.get(SWROCE_FAULT_SEED)) : Json())
        .set("occasions", fault.get(SWROCE_FAULT_OCCASIONS))
        .set("hits", fault.get(SWROCE_FAULT_HITS));
}

}  // namespace swroce
