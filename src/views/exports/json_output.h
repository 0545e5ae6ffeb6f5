// Writes JSON to an export, a value at a time.
#pragma once

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <cmath>
#include <string_view>
#include <type_traits>

#include "base/printable.h"
#include "views/exports/exporters.h"

namespace strata {

class JsonOutput {
 public:
  explicit JsonOutput(ExportOutput& output) : output_(output) {}
  ~JsonOutput() {
    flush();
    output_.write("\n");
  }

  /// A number, text, truth value or `nullptr`.
  template <class Value>
  void value(const Value& value) {
    if constexpr (std::is_null_pointer_v<Value>)
      writer_.Null();
    else if constexpr (std::is_same_v<Value, bool>)
      writer_.Bool(value);
    else if constexpr (std::is_integral_v<Value>)
      writer_.Int64(value);
    else if constexpr (std::is_floating_point_v<Value>)
      number(value);
    else
      text(value);
  }

  template <class Value>
  void member(const char* key, const Value& content) {
    writer_.Key(key);
    value(content);
  }

  /// `members()` writes what is between the braces.
  template <class Members>
  void object(Members members) {
    writer_.StartObject();
    members();
    writer_.EndObject();
    flush();
  }

  template <class Items>
  void array(Items items) {
    writer_.StartArray();
    items();
    writer_.EndArray();
    flush();
  }

  template <class Members>
  void object(const char* key, Members members) {
    writer_.Key(key);
    object(members);
  }

  template <class Items>
  void array(const char* key, Items items) {
    writer_.Key(key);
    array(items);
  }

 private:
  void number(double value) {
    if (value == std::trunc(value) && std::abs(value) < 1e18)
      writer_.Int64(static_cast<int64_t>(value));
    else if (std::isfinite(value))
      writer_.Double(value);
    else
      writer_.Null();
  }

  void text(std::string_view value) {
    std::string valid = printable(value);
    writer_.String(valid.data(), valid.size());
  }

  void flush() {
    output_.write({buffer_.GetString(), buffer_.GetSize()});
    buffer_.Clear();
  }

  ExportOutput& output_;
  rapidjson::StringBuffer buffer_;
  rapidjson::Writer<rapidjson::StringBuffer> writer_{buffer_};
};

}  // namespace strata
