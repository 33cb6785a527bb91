// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>

// Words of the form NAME=VALUE. Each is taken once; a mistake throws std::invalid_argument.
class Arguments {
public:
    explicit Arguments(std::span<char*> words);

    std::string text(const std::string& name, const std::optional<std::string>& fallback = {});
    uint32_t number(const std::string& name, uint32_t fallback);

    template <class T>
    T choice(const std::string& name, const std::string& fallback,
             const std::map<std::string, T>& choices) {
        const auto found = choices.find(text(name, fallback));

        if (found == choices.end()) throw std::invalid_argument("a bad value for " + name);
        return found->second;
    }

    // Refuses whatever has not been taken.
    void finish() const;

private:
    std::map<std::string, std::string> values_;
};
