// The arguments of one MPI call, by what they are for.
#pragma once

#include "inject/mpi/library.h"

namespace strata::mpi {

class Arguments {
 public:
  Arguments(const Signature& signature, Words& words) : signature_(signature), words_(words) {}

  const Signature& signature() const { return signature_; }
  bool has(Role role) const { return signature_.place_of(role) >= 0; }

  uint64_t& word(Role role) const { return words_[signature_.place_of(role)]; }
  int32_t integer(Role role) const { return static_cast<int32_t>(word(role)); }
  uint64_t handle(Role role) const { return library.abi.handle(word(role)); }

  template <class T = void>
  const T* pointer(Role role) const {
    return reinterpret_cast<const T*>(word(role));
  }
  /// The handle that the argument points to.
  uint64_t handle_at(Role role, uint64_t index = 0) const {
    return library.abi.handle_at(pointer(role), index);
  }

  int64_t count(Role role) const {
    return signature_.has_large_counts ? static_cast<int64_t>(word(role)) : integer(role);
  }
  int64_t count_at(Role role, uint64_t index) const {
    return signature_.has_large_counts ? pointer<int64_t>(role)[index]
                                       : pointer<int32_t>(role)[index];
  }

 private:
  const Signature& signature_;
  Words& words_;
};

}  // namespace strata::mpi
