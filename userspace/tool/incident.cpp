// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "incident.h"

#include <netlink/attr.h>

#include <algorithm>
#include <cinttypes>
#include <ctime>

#include "address.h"
#include "family.h"
#include "names.h"
#include "reasons.h"
#include "system.h"

namespace swroce {
namespace {

constexpr uint64_t kSecond = 1'000'000'000;
constexpr uint32_t kOperation = 0x1f;

constexpr Name kSubjects[] = {{SWROCE_SUBJECT_QP, "qp"},
                              {SWROCE_SUBJECT_REQUEST, "request"},
                              {SWROCE_SUBJECT_PACKET, "packet"},
                              {SWROCE_SUBJECT_VERB, "verb"}};

constexpr Name kNumbers[] = {
    {SWROCE_INCIDENT_REASON, "vendor_err"},
    {SWROCE_INCIDENT_UID, "uid"},
    {SWROCE_INCIDENT_PID, "pid"},
    {SWROCE_INCIDENT_QPN, "qp"},
    {SWROCE_INCIDENT_PEER_QPN, "peer_qp"},
    {SWROCE_INCIDENT_PSN, "psn"},
    {SWROCE_INCIDENT_BYTES, "bytes"},
    {SWROCE_INCIDENT_VALUE, "value"},
    {SWROCE_INCIDENT_LIMIT, "limit"},
    {SWROCE_INCIDENT_LENGTH, "length"},
    {SWROCE_INCIDENT_ACCESS, "access"},
    {SWROCE_INCIDENT_REGION_LENGTH, "region_length"},
    {SWROCE_INCIDENT_REGION_ACCESS, "region_access"},
};

// In JSON these are strings, since many readers would round them as numbers.
constexpr Name kHexNumbers[] = {{SWROCE_INCIDENT_WR_ID, "wr_id"},
                                {SWROCE_INCIDENT_KEY, "key"},
                                {SWROCE_INCIDENT_ADDRESS, "address"},
                                {SWROCE_INCIDENT_REGION_ADDRESS, "region_address"}};

constexpr Name kAddresses[] = {{SWROCE_INCIDENT_PEER, "peer"},
                               {SWROCE_INCIDENT_EXPECTED_PEER, "expected_peer"}};

std::string hex(uint64_t number) {
    return format("0x%" PRIx64, number);
}

std::string styled(uint64_t number, const std::string& style) {
    if (style == "rights") return words_for(kRights, number);
    if (style == "state") return word_for(kStates, number);
    if (style == "service") return word_for(kServices, number);
    if (style == "request") return word_for(kRequests, number);
    if (style == "packet") return word_for(kPackets, number & kOperation);
    if (style == "attribute") return word_for(kQpAttributes, number);
    return hex(number);
}

std::string clock_text(uint64_t time, const char* pattern, tm* (*split)(const time_t*, tm*)) {
    const auto seconds = static_cast<time_t>(time / kSecond);
    char text[sizeof "2000-01-01T00:00:00"] = "";
    tm parts = {};

    std::strftime(text, sizeof text, pattern, split(&seconds, &parts));
    return text;
}

}  // namespace

Incident::Incident(std::string device, const Attributes& attributes)
    : device_(std::move(device)),
      time_(attributes.number(SWROCE_INCIDENT_TIME).value_or(0)),
      subject_(attributes.number(SWROCE_INCIDENT_SUBJECT).value_or(0)),
      fatal_(attributes.find(SWROCE_INCIDENT_FATAL)),
      at_peer_(attributes.find(SWROCE_INCIDENT_AT_PEER)) {
    const auto take = [&](int id, const char* key, const auto& text_of) {
        if (const auto number = attributes.number(id)) texts_[key] = text_of(*number);
    };

    for (const auto& [id, key] : kNumbers)
        take(id, key, [&, key = key](uint64_t n) { return std::to_string(numbers_[key] = n); });
    for (const auto& [id, key] : kHexNumbers) take(id, key, hex);
    for (const auto& [id, key] : kAddresses)
        if (const nlattr* gid = attributes.find(id))
            texts_[key] = Address(AF_INET6, nla_data(gid)).text();
    for (const auto& [id, key] :
         {Name{SWROCE_INCIDENT_OWNER, "process"}, Name{SWROCE_INCIDENT_FIELD, "field"}})
        if (attributes.find(id)) texts_[key] = printable(attributes.text(id));

    take(SWROCE_INCIDENT_VERB, "verb", [](uint64_t n) { return word_for(kVerbs, n); });
    take(SWROCE_INCIDENT_ERRNO, "errno", errno_name);
    take(SWROCE_INCIDENT_STATUS, "status", [](uint64_t n) { return word_for(kStatuses, n); });
    take(SWROCE_INCIDENT_OPCODE, "opcode", [&](uint64_t n) {
        return styled(n, subject_ == SWROCE_SUBJECT_PACKET ? "packet" : "request");
    });
}

std::string Incident::fill(const std::string& pattern) const {
    const size_t open = pattern.find('{'), close = pattern.find('}');
    if (open == std::string::npos) return pattern;

    const auto words = split(pattern.substr(open + 1, close - open - 1), ":");
    const std::string& key = words[0];
    const std::string text = !has(key)           ? "?"
                             : words.size() == 1 ? texts_.at(key)
                                                 : styled(numbers_.at(key), words[1]);
    return pattern.substr(0, open) + text + fill(pattern.substr(close + 1));
}

std::string Incident::who() const {
    const char* process = has("pid") ? " {process}[{pid}]" : has("process") ? " [{process}]" : "";

    return device_ + fill(process) + (has("qp") ? fill(" QP {qp}") : "");
}

std::string Incident::what() const {
    std::string text;

    switch (subject_) {
    case SWROCE_SUBJECT_VERB:
        return fill("{verb} failed with {errno}");
    case SWROCE_SUBJECT_REQUEST:
        text = "{opcode} of {bytes} bytes";
        text += has("wr_id") ? " (wr_id {wr_id})" : "";
        text += has("peer_qp") ? " to QP {peer_qp} at {peer}" : "";
        return fill(text + (has("status") ? " failed with {status}" : ""));
    case SWROCE_SUBJECT_PACKET:
        text = fatal_ ? "failed on a packet of {opcode}" : "refused a packet of {opcode}";
        text += has("peer_qp") ? " from QP {peer_qp} at {peer}" : has("peer") ? " from {peer}" : "";
        if (has("status"))
            text += has("wr_id") ? ", and ended receive {wr_id} with {status}"
                                 : ", and ended a receive with {status}";
        return fill(text);
    default:
        return fatal_ ? "failed" : "has not failed";
    }
}

std::string Incident::why() const {
    const Reason* known = find_reason(numbers_.at("vendor_err"));

    return (at_peer_ ? "at the peer, " : "") +
           (known ? fill(known->sentence) : "this swroce is too old to know why");
}

std::string Incident::reason() const {
    const Reason* known = find_reason(numbers_.at("vendor_err"));

    return known ? known->name : texts_.at("vendor_err");
}

std::string Incident::sentence() const {
    return format("%s.%03" PRIu64 " %s: %s: %s [%s]", clock_text(time_, "%T", localtime_r).c_str(),
                  time_ % kSecond / 1'000'000, who().c_str(), what().c_str(), why().c_str(),
                  reason().c_str());
}

Json Incident::json() const {
    Json json = Json::object();

    json.set("time",
             clock_text(time_, "%FT%T", gmtime_r) + format(".%09" PRIu64 "Z", time_ % kSecond))
        .set("device", device_)
        .set("reason", reason())
        .set("subject", word_for(kSubjects, subject_))
        .set("fatal", Json::boolean(fatal_))
        .set("at_peer", Json::boolean(at_peer_));
    for (const auto& [key, text] : texts_)
        json.set(key, numbers_.contains(key) ? Json(numbers_.at(key)) : Json(text));
    return json.set("message", what() + ": " + why());
}

std::vector<Incident> read_incidents() {
    std::vector<Incident> incidents;
    Family family;

    family.request(family.message(SWROCE_CMD_GET_INCIDENTS, NLM_F_DUMP),
                   [&](const Attributes& reply) {
                       incidents.emplace_back(reply.text(SWROCE_ATTR_DEVICE),
                                              reply.nest(SWROCE_ATTR_INCIDENT));
                   });
    std::ranges::stable_sort(incidents, {}, &Incident::time);
    return incidents;
}

}  // namespace swroce
