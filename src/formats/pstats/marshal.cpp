#include "formats/pstats/marshal.h"

#include <cmath>

#include "formats/common/limits.h"
#include "formats/common/text.h"

namespace strata::formats {
namespace {

using Type = PythonValue::Type;

/// Set on the type code of a value that later `r` codes may refer to.
constexpr uint8_t shared_flag = 0x80;

class Parser {
 public:
  explicit Parser(Bytes& in) : in_(in) {}

  uint32_t parse(size_t depth) {
    if (depth > limits::nesting)
      reject("containers are nested deeper than the limit of {}", limits::nesting);
    size_t offset = in_.offset();
    uint8_t flagged = in_.u8();
    char code = static_cast<char>(flagged & ~shared_flag);
    if (code == 'r' || code == 'R')
      return refer(code == 'r' ? shared_ : interned_);
    uint32_t index = values.size();
    values.emplace_back();
    if (flagged & shared_flag)
      shared_.push_back(index);
    if (code == 't')
      interned_.push_back(index);
    PythonValue value = parse_body(code, depth);
    value.offset = offset;
    values[index] = std::move(value);
    return index;
  }

  std::vector<PythonValue> values;

 private:
  uint32_t refer(const std::vector<uint32_t>& table) {
    uint32_t number = in_.u32();
    if (number >= table.size())
      reject("a reference is to value {}, but only {} precede it", number, table.size());
    const PythonValue& value = values[table[number]];
    if (value.type == Type::dict && !value.items.empty())
      reject("two functions share one table of callers");
    return table[number];
  }

  static PythonValue number(double value) { return {.type = Type::number, .number = value}; }

  PythonValue text(uint32_t size) { return {.type = Type::text, .text = in_.take(size)}; }

  PythonValue tuple(uint32_t size, size_t depth) {
    PythonValue value{.type = Type::tuple};
    while (value.items.size() < size)
      value.items.push_back(parse(depth + 1));
    return value;
  }

  PythonValue dict(size_t depth) {
    PythonValue value{.type = Type::dict};
    while (!in_.rest().starts_with('0')) {
      value.items.push_back(parse(depth + 1));
      value.items.push_back(parse(depth + 1));
    }
    in_.take(1);
    return value;
  }

  /// Digits of 15 bits, least significant first; their count carries the sign.
  PythonValue long_integer() {
    int64_t digits = in_.get<int32_t>();
    double value = 0;
    double weight = digits < 0 ? -1 : 1;
    for (int64_t i = 0; i < std::abs(digits); ++i, weight *= 1 << 15)
      value += in_.u16() * weight;
    return number(value);
  }

  /// `python -m profile` names its outermost function with the script's code object itself. That
  /// has four to six numbers, by Python's version, then eight values, a line, and one or two more.
  PythonValue code_object(size_t depth) {
    auto is_bytes_after = [&](size_t numbers) {
      size_t at = numbers * sizeof(uint32_t);
      return at < in_.left() && ((in_.rest()[at] & 0x7f) == 's' || in_.rest()[at] == 'r');
    };
    in_.take(is_bytes_after(6) ? 6 : is_bytes_after(5) ? 5 : 4, sizeof(uint32_t));
    std::vector<uint32_t> parts = tuple(8, depth).items;
    in_.u32();
    tuple(values[parts[4]].type == Type::text ? 2 : 1, depth);  // a tuple before Python 3.11
    return {.type = Type::text, .text = "<script>"};
  }

  PythonValue parse_body(char code, size_t depth) {
    // clang-format off
    switch (code) {
      case 'N': case 'T': case 'F': case '.': return {};
      case 'y': in_.take(2, sizeof(double)); return {};
      case 'c': return code_object(depth);
      case ':': return tuple(3, depth);
      case 'i': return number(in_.get<int32_t>());
      case 'I': return number(static_cast<double>(in_.get<int64_t>()));
      case 'l': return long_integer();
      case 'g': return number(in_.get<double>());
      case 'f': return number(to_decimal(in_.take(in_.u8())).value_or(NAN));
      case 's': case 't': case 'u': case 'a': case 'A': return text(in_.u32());
      case 'z': case 'Z': return text(in_.u8());
      case '(': case '[': case '>': return tuple(in_.u32(), depth);
      case ')': return tuple(in_.u8(), depth);
      case '{': return dict(depth);
      default: reject("{:#04x} is not the code of a value that profiles hold", int{code});
    }
    // clang-format on
  }

  Bytes& in_;
  std::vector<uint32_t> shared_;
  std::vector<uint32_t> interned_;  ///< Python 2's strings
};

}  // namespace

std::vector<PythonValue> unmarshal(Bytes& in) {
  Parser parser(in);
  parser.parse(0);
  return std::move(parser.values);
}

}  // namespace strata::formats
