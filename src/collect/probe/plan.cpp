#include "collect/probe/plan.h"

#include <re2/re2.h>

#include <map>

namespace strata {
namespace {

uint32_t field_named(const std::string& name) {
  uint32_t field = 0;
  while (field < bpf_field_count && field_name(field) != name)
    ++field;
  return field;
}

Result<bpf_condition> parse_condition(const std::string& text) {
  static const std::map<std::string, int64_t> scales = {
      {"", 1}, {"ns", 1}, {"us", 1'000}, {"ms", 1'000'000}, {"s", 1'000'000'000}};
  std::string field;
  std::string comparison;
  std::string unit;
  int64_t value = 0;
  bool is_formed = RE2::FullMatch(
      text, R"(\s*(\w+)\s*(==|!=|<=|>=|<|>)\s*(-?(?:0x[[:xdigit:]]+|\d+))\s*([mun]?s)?\s*)", &field,
      &comparison, RE2::CRadix(&value), &unit);
  bpf_condition condition{.field = field_named(field)};
  if (!is_formed || condition.field == bpf_field_count ||
      (!unit.empty() && condition.field != bpf_field_latency) ||
      __builtin_mul_overflow(value, scales.at(unit), &condition.value)) {
    return fail(
        "cannot read '{}' in --filter: compare arg0 to arg5, ret or time with a whole "
        "number, as in 'arg0 == 3 && time > 2ms'",
        text);
  }
  auto has = [&](char sign) { return comparison.find(sign) != std::string::npos; };
  condition.outcomes = has('!')
                           ? bpf_less | bpf_greater
                           : has('<') * bpf_less | has('=') * bpf_equal | has('>') * bpf_greater;
  return condition;
}

}  // namespace

// The colons of a C++ name come in pairs.
std::pair<std::string, std::string> split_library(const std::string& pattern) {
  size_t colon = pattern.find(':');
  if (colon == std::string::npos || pattern[colon + 1] == ':')
    return {"", pattern};
  return {pattern.substr(0, colon), pattern.substr(colon + 1)};
}

std::string field_name(uint32_t field) {
  if (field < bpf_field_result)
    return fmt::format("arg{}", field);
  return field == bpf_field_result ? "ret" : "time";
}

Result<bpf_probe_settings> settings_for(const ProbePlan& plan) {
  if (plan.functions.empty() && plan.markers.empty() && plan.system_calls.empty())
    return fail(
        "there is nothing to probe; give -f FUNCTION, --usdt PROVIDER:NAME or --syscall NAME");
  if (plan.argument_count < 0 || plan.argument_count > bpf_field_result)
    return fail("--args must be from 0 to 6");
  bpf_probe_settings settings{.argument_count = static_cast<uint32_t>(plan.argument_count)};
  for (const std::string& name : plan.text_arguments) {
    uint32_t field = field_named(name);
    if (field >= bpf_field_result)
      return fail("--string takes arg0 to arg5, not '{}'", name);
    settings.text_arguments |= 1U << field;
    settings.argument_count = std::max(settings.argument_count, field + 1);
  }
  for (size_t start = 0; !plan.filter.empty() && start <= plan.filter.size();) {
    size_t end = std::min(plan.filter.find("&&", start), plan.filter.size());
    if (settings.condition_count == bpf_most_conditions)
      return fail("--filter may have at most {} comparisons", int{bpf_most_conditions});
    bpf_condition condition = TRY(parse_condition(plan.filter.substr(start, end - start)));
    settings.conditions[settings.condition_count++] = condition;
    settings.decides_at_return |= condition.field >= bpf_field_result;
    start = end + 2;
  }
  return settings;
}

}  // namespace strata
