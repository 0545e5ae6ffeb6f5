/* Built twice. The two libraries have the same layout but different names,
 * frame sizes and results, so anything remembered by address goes stale. */
#include "common.h"

#ifndef SLOTS
#define SLOTS 1
#endif

KEEP uint64_t WORK(uint64_t n, uint64_t x) {
  volatile uint64_t frame[SLOTS];
  frame[0] = x + SLOTS;
  return spin(n, frame[0]);
}

KEEP uint64_t plugin_entry(uint64_t n, uint64_t x) { return WORK(n, x) + 1; }
