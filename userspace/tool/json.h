// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A Jansson value that copies as a value does, and takes any bytes and any 64-bit number.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

struct json_t;

namespace swroce {

class Json {
public:
    Json();
    Json(uint64_t number);
    // A byte that is not UTF-8 becomes the four characters \xNN, here and in a key.
    Json(const std::string& text);
    template <typename T>
    Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}
    Json(const Json& other);
    Json& operator=(Json other);
    ~Json();

    static Json boolean(bool value);
    static Json object();
    static Json array();

    // For an object.
    Json& set(const std::string& key, const Json& value);
    // For an array.
    Json& push(const Json& value);

    // On one line.
    void print() const;

private:
    struct Owned {
        json_t* value;
    };
    explicit Json(Owned owned);

    json_t* value_;
};

}  // namespace swroce
