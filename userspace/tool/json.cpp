// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "json.h"

#include <jansson.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "system.h"

namespace swroce {
namespace {

// Jansson's integers are signed. A larger one is kept as a string of a NUL and its digits, which
// no other string can be, and print() takes off the quotes.
constexpr std::string_view kLargeNumber = R"("\u0000)";

json_t* number_value(uint64_t number) {
    if (number <= INT64_MAX) return json_integer(json_int_t(number));
    const std::string marked = '\0' + std::to_string(number);
    return json_stringn(marked.data(), marked.size());
}

// The length of the character that the text starts with, or 0 if that is NUL or not UTF-8.
size_t character_size(std::string_view text) {
    for (size_t size = 1; text[0] && size <= 4 && size <= text.size(); size++)
        if (json_t* valid = json_stringn(text.data(), size)) {
            json_decref(valid);
            return size;
        }
    return 0;
}

std::string as_utf8(std::string_view bytes) {
    std::string text;
    while (!bytes.empty()) {
        const size_t size = character_size(bytes);
        text += size ? std::string(bytes.substr(0, size)) : format("\\x%02x", uint8_t(bytes[0]));
        bytes.remove_prefix(size ? size : 1);
    }
    return text;
}

}  // namespace

Json::Json(Owned owned) : value_(owned.value) {
    if (!value_) throw std::bad_alloc();
}

Json::Json() : Json(Owned{json_null()}) {}
Json::Json(uint64_t number) : Json(Owned{number_value(number)}) {}
Json::Json(const std::string& text) : Json(Owned{json_string(as_utf8(text).c_str())}) {}
// Members can be shared, as nothing changes one.
Json::Json(const Json& other) : Json(Owned{json_copy(other.value_)}) {}

Json& Json::operator=(Json other) {
    std::swap(value_, other.value_);
    return *this;
}

Json::~Json() {
    json_decref(value_);
}

Json Json::boolean(bool value) {
    return Json(Owned{json_boolean(value)});
}

Json Json::object() {
    return Json(Owned{json_object()});
}

Json Json::array() {
    return Json(Owned{json_array()});
}

Json& Json::set(const std::string& key, const Json& value) {
    if (json_object_set_new(value_, as_utf8(key).c_str(), json_copy(value.value_)))
        throw std::bad_alloc();
    return *this;
}

Json& Json::push(const Json& value) {
    if (json_array_append_new(value_, json_copy(value.value_))) throw std::bad_alloc();
    return *this;
}

void Json::print() const {
    const std::unique_ptr<char, void (*)(void*)> dump(
        json_dumps(value_, JSON_COMPACT | JSON_ENCODE_ANY), std::free);
    if (!dump) throw std::bad_alloc();

    std::string text = dump.get();
    for (size_t at = 0; (at = text.find(kLargeNumber, at)) != text.npos;) {
        text.erase(at, kLargeNumber.size());
        text.erase(text.find('"', at), 1);
    }
    std::puts(text.c_str());
}

}  // namespace swroce
