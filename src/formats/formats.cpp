#include "formats/formats.h"

#include <array>

#include "formats/common/limits.h"
#include "formats/common/malformed.h"
#include "formats/common/text.h"
#include "formats/format.h"

namespace strata {
namespace formats {

std::span<const Format* const> all_formats() {
  static constexpr std::array formats = {&perf_data,  &ld_profile,  &gmon,       &gperftools_cpu,
                                         &pstats,     &pprof,       &speedscope, &dhat,
                                         &callgrind,  &massif,      &opreport,   &gperftools_heap,
                                         &gprof_text, &perf_script, &folded};
  return formats;
}

Result<Profile> read_as(const Format& format, const Input& input, std::string_view name) {
  Profile profile;
  profile.run.tool = format.name;
  try {
    ProfileBuilder builder(profile);
    format.read(input, builder);
  } catch (const Malformed& fault) {
    return fail("{}: {}{}{} (read as {})", name, fault.place, fault.place.empty() ? "" : ": ",
                fault.cause, format.name);
  }
  if (Result<> valid = validate(profile); !valid)
    return fail("{}: {} (read as {})", name, valid.error().message, format.name);
  return profile;
}

}  // namespace formats

namespace {

/// What to say about a file that no reader knows.
std::string_view describe_foreign(std::string_view bytes) {
  struct Kind {
    std::string_view magic;
    std::string_view advice;
  };
  static constexpr std::array<Kind, 6> kinds = {{
      {"\177ELF", "it is a program, not a profile; run it under 'strata record'"},
      {"\xfd\x37zXZ", "it is compressed with xz; unpack it first"},
      {"\x28\xb5\x2f\xfd", "it is compressed with zstd; unpack it first"},
      {"BZh", "it is compressed with bzip2; unpack it first"},
      {"PK\3\4", "it is a zip archive; unpack it first"},
      {"{", "it is JSON, but neither speedscope's nor DHAT's"},
  }};
  if (formats::trim(bytes).empty())
    return "it is empty";
  for (const Kind& kind : kinds) {
    if (bytes.starts_with(kind.magic))
      return kind.advice;
  }
  return "it does not begin like a profile of any format that strata reads";
}

}  // namespace

Result<Profile> import_profile(std::string_view bytes, std::string_view name,
                               const std::string& exe) {
  for (const formats::Format* format : formats::all_formats()) {
    if (!format->text && format->recognise(bytes))
      return read_as(*format, {bytes, exe}, name);
  }
  std::string converted;
  Result<std::string_view> text = formats::as_utf8(bytes, converted);
  if (!text)
    return fail("{}: {}", name, text.error().message);
  std::string_view head = text->substr(0, formats::limits::recognised_within);
  bool binary = formats::contains(head.substr(0, 16), std::string_view("\0", 1));
  if (!binary && formats::contains(formats::trim(head), "\r") && !formats::contains(head, "\n") &&
      !head.starts_with('{'))
    return fail(
        "{}: line 1: it ends in a bare carriage return; save the file with Unix or Windows line "
        "ends",
        name);
  for (const formats::Format* format : formats::all_formats()) {
    if (!format->text || binary || !format->recognise(head))
      continue;
    if (size_t zero = text->find('\0'); zero != std::string_view::npos)
      return fail("{}: byte {}: the text is damaged by a zero byte (read as {})", name, zero,
                  format->name);
    return read_as(*format, {*text, exe}, name);
  }
  return fail("{}: {}", name, describe_foreign(*text));
}

}  // namespace strata
