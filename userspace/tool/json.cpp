// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "json.h"

#include <cstdio>

namespace swroce {

Json::Json(const std::string& text) : text_("\"") {
    for (const unsigned char c : text) {
        if (c < ' ' || c == '"' || c == '\\') {
            char escape[sizeof "\\u0000"];
            std::snprintf(escape, sizeof escape, c < ' ' ? "\\u%04x" : "\\%c", c);
            text_ += escape;
        } else {
            text_ += static_cast<char>(c);
        }
    }
    text_ += '"';
}

Json Json::literal(const char* text) {
    Json value;
    value.text_ = text;
    return value;
}

Json& Json::insert(const std::string& member) {
    const bool empty = text_.size() == 2;
    text_.insert(text_.size() - 1, empty ? member : "," + member);
    return *this;
}

Json& Json::set(const std::string& key, const Json& value) {
    return insert(Json(key).text_ + ":" + value.text_);
}

Json& Json::push(const Json& value) {
    return insert(value.text_);
}

void Json::print() const {
    std::puts(text_.c_str());
}

}  // namespace swroce
