// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A JSON value, built up and then printed on one line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace swroce {

class Json {
public:
    Json() : text_("null") {}
    Json(uint64_t number) : text_(std::to_string(number)) {}
    Json(const std::string& text);
    template <typename T>
    Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}

    static Json boolean(bool value) { return literal(value ? "true" : "false"); }
    static Json object() { return literal("{}"); }
    static Json array() { return literal("[]"); }

    // For an object.
    Json& set(const std::string& key, const Json& value);
    // For an array.
    Json& push(const Json& value);

    void print() const;

private:
    static Json literal(const char* text);
    Json& insert(const std::string& member);

    std::string text_;
};

}  // namespace swroce
