/* Each way in which code can change under the translator. */
#include <sys/mman.h>

#include "../awkward/common.h"

enum { PAGE = 4096, ALL = PROT_READ | PROT_WRITE | PROT_EXEC };
typedef int code_fn(void* argument, int value);

static void write_constant(unsigned char* code, int value) {
  code[0] = 0xb8; /* mov $value, %eax; ret */
  memcpy(code + 1, &value, 4);
  code[5] = 0xc3;
}

KEEP int run(void* code, void* argument, int value) {
  return ((code_fn*)code)(argument, value) + 0;
}

KEEP void next_instruction(void) {
  unsigned char* code = mmap(NULL, PAGE, ALL, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  code[0] = 0x89; /* mov %esi, (%rdi) */
  code[1] = 0x37;
  write_constant(code + 2, 0);
  for (int i = 1; i <= 2000; i++)
    CHECK(run(code, code + 3, i) == i);
}

KEEP void second_mapping(void) {
  int file = memfd_create("code", 0);
  CHECK(ftruncate(file, PAGE) == 0);
  unsigned char* data = mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, file, 0);
  void* code = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, file, 0);
  for (int i = 0; i < 10; i++) {
    write_constant(data, i % 3);
    CHECK(run(code, NULL, 0) == i % 3);
  }
}

/* Too far from everything for a 32-bit distance. */
KEEP void far_operands(void) {
  static const unsigned char body[] = {
      0x01, 0x35, 0xfa, 0,    0, 0,    /* add %esi, data(%rip) */
      0x48, 0x8d, 0x3d, 0xf3, 0, 0, 0, /* lea data(%rip), %rdi */
      0x8b, 0x05, 0xed, 0,    0, 0,    /* mov data(%rip), %eax */
      0x03, 0x07,                      /* add (%rdi), %eax     */
      0x01, 0xf0,                      /* add %esi, %eax       */
      0xff, 0x25, 0xeb, 0,    0, 0,    /* jmp *data+8(%rip)    */
      0xc3,
  };
  unsigned char* code = mmap((void*)0x200000000000, PAGE, ALL, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  unsigned char* last = (unsigned char*)memcpy(code, body, sizeof body) + sizeof body - 1;
  memcpy(code + 0x108, &last, sizeof last);
  CHECK(run(code, NULL, 5) == 15 && run(code, NULL, 1) == 13);
}

__attribute__((noinline, noipa, aligned(16))) int patched(void) { return 1; }

KEEP void own_text(void) {
  void* page = (void*)((uintptr_t)patched & -PAGE);
  for (int i = 1; i < 5; i++) {
    CHECK(patched() == i);
    CHECK(mprotect(page, PAGE, ALL) == 0);
    write_constant((unsigned char*)patched, i + 1);
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
  }
}

/* As the trampoline of a nested function does. */
KEEP void on_stack(int base) {
  unsigned char code[8];
  write_constant(code, base);
  CHECK(run(code, NULL, 0) == base);
}

int main(void) {
  next_instruction();
  second_mapping();
  far_operands();
  own_text();
  on_stack(3);
  on_stack(4);
}
