// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "settings.h"

#include <linux/netlink.h>

#include <charconv>

#include "error.h"
#include "family.h"
#include "names.h"
#include "system.h"

namespace swroce {
namespace {

struct Setting {
    int id;
    const char* name;
    // As the module has them, for when it is not loaded.
    uint32_t usual;
    uint32_t least;
    uint32_t most;
    // The names of its values from 0 up, if it is not a number.
    Names words = {};

    bool has_word(uint32_t value) const { return value < words.size(); }
};

constexpr Name kGsoWords[] = {
    {SWROCE_GSO_AUTO, "auto"}, {SWROCE_GSO_ALWAYS, "always"}, {SWROCE_GSO_NEVER, "never"}};
static_assert(SWROCE_GSO_AUTO == 0 && SWROCE_GSO_ALWAYS == 1 && SWROCE_GSO_NEVER == 2);

constexpr Setting kSettings[] = {
    {SWROCE_SETTING_ECN, "ecn", 1, 0, 1},
    {SWROCE_SETTING_CNP_INTERVAL_US, "cnp_interval_us", 50, 1, 1000000},
    {SWROCE_SETTING_CNP_DSCP, "cnp_dscp", 48, 0, 63},
    {SWROCE_SETTING_CNP_PRIORITY, "cnp_priority", 6, 0, 7},
    {SWROCE_SETTING_RATE_PERIOD_US, "rate_period_us", 55, 10, 1000000},
    {SWROCE_SETTING_ALPHA_SHIFT, "alpha_shift", 5, 1, 10},
    {SWROCE_SETTING_MIN_RATE_MBPS, "min_rate_mbps", 1, 1, 100000},
    {SWROCE_SETTING_MAX_WINDOW, "max_window", 262144, 64, 262144},
    {SWROCE_SETTING_QUEUE_KIB, "queue_kib", 1024, 64, 65536},
    {SWROCE_SETTING_MIN_PROBE_US, "min_probe_us", 500, 0, 1000000},
    {SWROCE_SETTING_HOLD_QP_KIB, "hold_qp_kib", 4096, 0, 16384},
    {SWROCE_SETTING_HOLD_DEVICE_KIB, "hold_device_kib", 65536, 0, 1048576},
    {SWROCE_SETTING_GSO, "gso", SWROCE_GSO_AUTO, 0, 2, kGsoWords},
    {SWROCE_SETTING_DIRECT, "direct", 1, 0, 1},
    {SWROCE_SETTING_LINGER_US, "linger_us", 20, 0, 1000},
    {SWROCE_SETTING_POLL_MS, "poll_ms", 0, 0, 3600000},
    {SWROCE_SETTING_STRICT, "strict", 0, 0, 1},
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

Settings parse_settings_in_range(std::span<const std::string> words) {
    Settings settings = parse_settings(words);
    for (; !words.empty(); words = words.subspan(2)) {
        const Setting& setting = named(words[0]);
        if (settings[setting.id] < setting.least || settings[setting.id] > setting.most)
            throw Error(format("%s must be from %u to %u, not %s", setting.name, setting.least,
                               setting.most, words[1].c_str()));
    }
    return settings;
}

Settings default_settings() {
    Settings settings;
    for (const Setting& setting : kSettings) settings[setting.id] = setting.usual;
    return settings;
}

std::string settings_text(const Settings& settings) {
    std::string text;
    for (const auto& [name, value] : setting_words(settings))
        text += format("%s%s %s", text.empty() ? "" : " ", name.c_str(), value.c_str());
    return text;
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
