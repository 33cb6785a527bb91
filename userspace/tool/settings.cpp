// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "settings.h"

#include <linux/netlink.h>

#include <charconv>

#include "error.h"
#include "family.h"
#include "names.h"

namespace swroce {
namespace {

struct Setting {
    int id;
    const char* name;
    // The names of its values from 0 up, if it is not a number.
    Names words = {};

    bool has_word(uint32_t value) const { return value < words.size(); }
};

constexpr Name kGsoWords[] = {
    {SWROCE_GSO_AUTO, "auto"}, {SWROCE_GSO_ALWAYS, "always"}, {SWROCE_GSO_NEVER, "never"}};
static_assert(SWROCE_GSO_AUTO == 0 && SWROCE_GSO_ALWAYS == 1 && SWROCE_GSO_NEVER == 2);

constexpr Setting kSettings[] = {
    {SWROCE_SETTING_ECN, "ecn"},
    {SWROCE_SETTING_CNP_INTERVAL_US, "cnp_interval_us"},
    {SWROCE_SETTING_CNP_DSCP, "cnp_dscp"},
    {SWROCE_SETTING_CNP_PRIORITY, "cnp_priority"},
    {SWROCE_SETTING_RATE_PERIOD_US, "rate_period_us"},
    {SWROCE_SETTING_ALPHA_SHIFT, "alpha_shift"},
    {SWROCE_SETTING_MIN_RATE_MBPS, "min_rate_mbps"},
    {SWROCE_SETTING_MAX_WINDOW, "max_window"},
    {SWROCE_SETTING_QUEUE_KIB, "queue_kib"},
    {SWROCE_SETTING_MIN_PROBE_US, "min_probe_us"},
    {SWROCE_SETTING_HOLD_QP_KIB, "hold_qp_kib"},
    {SWROCE_SETTING_HOLD_DEVICE_KIB, "hold_device_kib"},
    {SWROCE_SETTING_GSO, "gso", kGsoWords},
    {SWROCE_SETTING_DIRECT, "direct"},
    {SWROCE_SETTING_LINGER_US, "linger_us"},
    {SWROCE_SETTING_POLL_MS, "poll_ms"},
    {SWROCE_SETTING_STRICT, "strict"},
};
static_assert(std::size(kSettings) == SWROCE_SETTING_MAX);

const Setting& named(const std::string& name) {
    for (const Setting& setting : kSettings)
        if (name == setting.name) return setting;
    throw UsageError("there is no setting called '" + name + "'");
}

uint32_t parse_word(const Setting& setting, const std::string& text) {
    return number_for(setting.words, text, setting.name);
}

uint32_t parse_number(const Setting& setting, const std::string& text) {
    const char* end = text.data() + text.size();
    uint32_t value = 0;
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    if (stop != end || error == std::errc::invalid_argument)
        throw UsageError(setting.name + (" must be a whole number, not '" + text + "'"));
    // No range reaches that far, and the kernel's refusal says what it is.
    return error == std::errc::result_out_of_range ? UINT32_MAX : value;
}

std::map<std::string, DeviceSettings> request_settings(Family& family, const Message& message) {
    std::map<std::string, DeviceSettings> devices;
    family.request(message, [&](const Attributes& attributes) {
        const Attributes values = attributes.nest(SWROCE_ATTR_SETTINGS);
        auto& [netdev, settings] = devices[attributes.text(SWROCE_ATTR_DEVICE)];
        netdev = attributes.number(SWROCE_ATTR_IFINDEX).value_or(0);
        for (const Setting& setting : kSettings)
            if (const auto value = values.number(setting.id)) settings[setting.id] = *value;
    });
    return devices;
}

Error about(const std::string& device, const Error& error) {
    return Error(device + ": " + error.what(), error.code());
}

}  // namespace

Settings parse_settings(std::span<const std::string> words) {
    Settings settings;
    for (; !words.empty(); words = words.subspan(2)) {
        const Setting& setting = named(words[0]);
        if (words.size() < 2) throw UsageError(words[0] + " needs a value");
        const auto parse = setting.words.empty() ? parse_number : parse_word;
        if (!settings.emplace(setting.id, parse(setting, words[1])).second)
            throw UsageError(words[0] + " is given twice");
    }
    return settings;
}

std::vector<std::pair<std::string, std::string>> setting_words(const Settings& settings) {
    std::vector<std::pair<std::string, std::string>> words;
    for (const Setting& setting : kSettings) {
        if (!settings.contains(setting.id)) continue;
        const uint32_t value = settings.at(setting.id);
        words.emplace_back(setting.name, word_for(setting.words, value));
    }
    return words;
}

Json settings_json(const Settings& settings) {
    Json json = Json::object();
    for (const Setting& setting : kSettings) {
        if (!settings.contains(setting.id)) continue;
        const uint32_t value = settings.at(setting.id);
        json.set(setting.name,
                 setting.has_word(value) ? Json(word_for(setting.words, value)) : Json(value));
    }
    return json;
}

Settings read_settings(const std::string& device) try {
    Family family;
    Message message = family.message(SWROCE_CMD_GET);
    message.put_text(SWROCE_ATTR_DEVICE, device);
    return request_settings(family, message)[device].values;
} catch (const Error& error) {
    throw about(device, error);
}

std::map<std::string, DeviceSettings> read_all_settings() {
    Family family;
    return request_settings(family, family.message(SWROCE_CMD_GET, NLM_F_DUMP));
}

void write_settings(const std::string& device, const Settings& settings) try {
    Family family;
    Message message = family.message(SWROCE_CMD_SET);
    message.put_text(SWROCE_ATTR_DEVICE, device).nest(SWROCE_ATTR_SETTINGS, [&] {
        for (const auto& [id, value] : settings) message.put_u32(id, value);
    });
    family.request(message);
} catch (const Error& error) {
    throw about(device, error);
}

}  // namespace swroce
