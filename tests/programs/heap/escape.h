#pragma once
#include <stdio.h>
#include <stdlib.h>

/* A function that keeps its name and its frame. */
#define KEEP __attribute__((noipa, optimize("no-optimize-sibling-calls")))

#define CHECK(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "line %d failed\n", __LINE__), abort()))

/* Makes a block escape, so that the compiler keeps the allocation. */
static inline void* escape(void* block) {
  __asm__ volatile("" : : "r"(block) : "memory");
  return block;
}
