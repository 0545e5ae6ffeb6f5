// Names generated code from the map that a JIT compiler writes for perf.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace strata {

class PerfMap {
 public:
  explicit PerfMap(std::string path) : path_(std::move(path)) {}

  /// Takes in the lines that were added since the last call.
  void refresh();
  bool empty() const { return functions_.empty(); }
  /// Empty if no line covers `address`. Of several, the last counts: code is made anew in place.
  std::string_view name_at(uint64_t address) const;

 private:
  struct Function {
    uint64_t end;
    std::string name;
  };
  void add_line(std::string_view line);

  std::string path_;
  int64_t size_ = 0;  ///< when it was last read
  int64_t consumed_ = 0;
  std::map<uint64_t, Function> functions_;  ///< by start; they do not overlap
};

}  // namespace strata
