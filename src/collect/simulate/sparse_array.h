// A huge array of zeros, of which only the pages that are used take memory.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>

#include "base/file.h"

namespace strata::simulating {

template <class T>
class SparseArray {
 public:
  explicit SparseArray(size_t count) {
    void* start = mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
      throw std::bad_alloc();
    mapping_ = Mapping(start, count * sizeof(T));
  }

  T* data() const { return static_cast<T*>(mapping_.start()); }
  T& operator[](size_t position) const { return data()[position]; }

 private:
  Mapping mapping_;
};

}  // namespace strata::simulating
