// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "arguments.h"

#include <charconv>

Arguments::Arguments(std::span<char*> words) {
    for (const std::string word : words) {
        const size_t equals = word.find('=');

        if (equals == std::string::npos) throw std::invalid_argument(word + " is not NAME=VALUE");
        values_[word.substr(0, equals)] = word.substr(equals + 1);
    }
}

std::string Arguments::text(const std::string& name, const std::optional<std::string>& fallback) {
    if (const auto taken = values_.extract(name)) return taken.mapped();
    if (!fallback) throw std::invalid_argument(name + " is missing");
    return *fallback;
}

uint32_t Arguments::number(const std::string& name, uint32_t fallback) {
    const std::string digits = text(name, std::to_string(fallback));
    const char* end = digits.data() + digits.size();
    uint32_t value = 0;
    const auto [stop, error] = std::from_chars(digits.data(), end, value);

    if (error != std::errc() || stop != end) throw std::invalid_argument(name + " is no number");
    return value;
}

void Arguments::finish() const {
    if (!values_.empty()) throw std::invalid_argument("unknown name " + values_.begin()->first);
}
