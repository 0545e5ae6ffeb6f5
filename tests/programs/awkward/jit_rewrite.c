/* Generated code, rewritten at one address: first between mprotect calls, then
 * in a writable and executable page with no system call in between. It keeps a
 * frame pointer, has no unwind tables, and spends half its time in a C helper. */
#include "common.h"

#include <sys/mman.h>

enum { PAGE = 4096, ADDEND_AT = 21, ROUNDS = 10 };
typedef uint64_t helper_fn(uint64_t n, uint64_t x);
typedef uint64_t generated_fn(uint64_t n, uint64_t x, helper_fn* helper, uint64_t factor);

/* The same loop as spin(), with a patchable addend, then helper(n, x). */
static const unsigned char code[] = {
    0x55,                            /*    push %rbp          */
    0x48, 0x89, 0xe5,                /*    mov  %rsp, %rbp    */
    0x48, 0x83, 0xec, 0x20,          /*    sub  $32, %rsp     */
    0x49, 0x89, 0xf8,                /*    mov  %rdi, %r8     */
    0x0f, 0x1f, 0x00,                /*    nop                */
    0x48, 0x0f, 0xaf, 0xf1,          /* 1: imul %rcx, %rsi    */
    0x48, 0x81, 0xc6, 0,    0, 0, 0, /*    add  $addend, %rsi */
    0x48, 0x89, 0xf0,                /*    mov  %rsi, %rax    */
    0x48, 0xc1, 0xe8, 0x1d,          /*    shr  $29, %rax     */
    0x48, 0x31, 0xc6,                /*    xor  %rax, %rsi    */
    0x49, 0xff, 0xc8,                /*    dec  %r8           */
    0x75, 0xe6,                      /*    jnz  1b            */
    0xff, 0xd2,                      /*    call *%rdx         */
    0xc9,                            /*    leave              */
    0xc3,                            /*    ret                */
};

KEEP uint64_t runtime_helper(uint64_t n, uint64_t x) { return spin(n, x); }

KEEP uint64_t call_generated(void* page, uint64_t x) {
  return ((generated_fn*)page)(MS * 25 / 2, x, runtime_helper, 6364136223846793005) + 1;
}

int main(void) {
  unsigned char* page =
      mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(page != MAP_FAILED);
  memcpy(page, code, sizeof code);

  uint64_t x = 1;
  uint32_t addend = 1;
  for (int round = 0; round < ROUNDS; round++, addend += 2) {
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_WRITE) == 0);
    memcpy(page + ADDEND_AT, &addend, sizeof addend);
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
    x = call_generated(page, x);
  }
  CHECK(mprotect(page, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
  for (int round = 0; round < ROUNDS; round++, addend += 2) {
    memcpy(page + ADDEND_AT, &addend, sizeof addend);
    x = call_generated(page, x);
  }
  print_checksum(x);
}
