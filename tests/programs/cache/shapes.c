// Instructions that touch memory in unusual ways. Each function has fresh memory, and its `ret`
// reads once more.
#include <immintrin.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/time.h>

enum { size = 1 << 16, large = 1 << 24 };
static volatile int ticks;

#define SHAPE(name, code)                                                \
  __attribute__((naked, noipa)) static void name(char* rdi, char* rsi) { \
    __asm__(".intel_syntax noprefix\n" code "\n ret\n .att_syntax");     \
  }

SHAPE(fill, "mov ecx, 65536; rep stosb")
SHAPE(fill_none, "xor ecx, ecx; rep stosq")
SHAPE(copy_unaligned, "add rsi, 4; mov ecx, 1024; rep movsq")
SHAPE(copy_down, "add rdi, 8188; add rsi, 8188; mov ecx, 2048; std; rep movsd; cld")
SHAPE(compare, "mov byte ptr [rsi + 999], 1; mov rcx, -1; repe cmpsb")
SHAPE(through_stack, "push [rdi]; pop [rsi]")
SHAPE(
    modify,
    "add dword ptr [rdi], 1; lock inc dword ptr [rdi + 64]; prefetcht0 [rsi]; nop dword ptr [rsi]")
SHAPE(far_bit, "mov eax, 8192; bts [rdi], eax; mov al, [rdi + 1024]")
SHAPE(every_register,
      ".irp r, rbx, rbp, r12, r13, r14, r15; push \\r; .endr;"
      ".irp r, rbx, rbp, r8, r9, r10, r11, r12, r13, r14, r15;"
      "lea \\r, [rdi + 64]; mov rdi, \\r; mov [\\r], \\r; .endr;"
      ".irp r, r15, r14, r13, r12, rbp, rbx; pop \\r; .endr")
SHAPE(fill_long, "mov ecx, 1 << 24; rep stosb")

__attribute__((noipa, target("avx2"))) static int gather(int* items, __m256i indexes,
                                                         __m256i mask) {
  return _mm256_mask_i32gather_epi32(mask, items, indexes, mask, 4)[0];
}

__attribute__((target("avx2"))) static void try_gather(char* items) {
  gather((int*)items, _mm256_setr_epi32(0, 16, 32, 33, 64, 80, 96, 112),
         _mm256_setr_epi32(-1, -1, -1, -1, 0, 0, -1, 0));
}

static char* fresh(long bytes) {
  return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void on_tick(int number) { ticks += number > 0; }

int main(void) {
  void (*shapes[])(char*, char*) = {fill,      fill_none, copy_unaligned,
                                    copy_down, compare,   through_stack,
                                    modify,    far_bit,   every_register};
  for (unsigned i = 0; i < sizeof shapes / sizeof *shapes; i++)
    shapes[i](fresh(size), fresh(size));
  if (__builtin_cpu_supports("avx2"))
    try_gather(fresh(size));
  signal(SIGALRM, on_tick);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
  int rounds = 0;
  for (char* block = fresh(large); ticks < 10; rounds++)
    fill_long(block, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
  printf("%d\n", rounds);
}
