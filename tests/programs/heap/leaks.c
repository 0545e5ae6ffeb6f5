/* Each lose_* function loses what it allocates, and each keep_* function does not. */
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "escape.h"

struct Node {
  struct Node* next;
  char filling[56];
};

struct Node* cache;
char* middle;
void** mapping;
__thread void* in_thread_storage;
int ready[2];
int never[2];

static inline __attribute__((always_inline)) struct Node* chain(int length) {
  struct Node* first = NULL;
  while (length-- > 0) {
    struct Node* node = calloc(1, sizeof *node);
    node->next = first;
    first = escape(node);
  }
  return first;
}

KEEP void keep_cache(void) { cache = chain(100000); }
KEEP void lose_list(void) { chain(10); }
KEEP void keep_by_middle(void) { middle = (char*)malloc(500) + 100; }
KEEP void keep_in_thread_storage(void) { in_thread_storage = malloc(600); }

KEEP void lose_cycle(void) {
  struct Node* first = chain(2);
  first->next->next = first;
  escape(first);
}

KEEP void keep_in_mapping(void) {
  mapping = mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mapping[70000] = malloc(700);
}

KEEP void lose_through_freed(void) {
  void** holder = escape(malloc(200));
  holder[10] = malloc(800);
  free(escape(holder));
}

/* malloc gives this block a mapping of its own, which is no root. */
KEEP void lose_large(void) {
  void** holder = calloc(1, 1 << 20);
  holder[1000] = malloc(24);
  escape(holder);
}

KEEP void* lose_in_thread(void* unused) {
  void* volatile on_stack = malloc(900);
  (void)on_stack;
  lose_through_freed();
  return unused;
}

/* The only pointer is in a register for as long as the thread waits. */
KEEP void* keep_in_register(void* unused) {
  char byte = 0;
  register void* block __asm__("r15") = malloc(1000);
  __asm__ volatile("" : "+r"(block));
  CHECK(write(ready[1], &byte, 1) == 1);
  CHECK(read(never[0], &byte, 1) == 1);
  __asm__ volatile("" : "+r"(block));
  return unused;
}

KEEP void* sleeper(void* unused) {
  sleep(1000);
  CHECK(write(1, "woken\n", 6) == 6);
  return unused;
}

/* The top of the heap then starts within this block's last word. */
KEEP void lose_last(void) { escape(malloc(100008)); }

KEEP void keep_on_stack(int quickly) {
  void* volatile block = malloc(1100);
  (void)block;
  lose_last();
  if (quickly)
    _exit(0);
  exit(0);
}

int main(int count, char** arguments) {
  const char* ending = count > 1 ? arguments[1] : "return";
  pthread_t thread;
  char byte;
  CHECK(pipe(ready) == 0 && pipe(never) == 0);
  pthread_create(&thread, NULL, sleeper, NULL);
  pthread_create(&thread, NULL, keep_in_register, NULL);
  CHECK(read(ready[0], &byte, 1) == 1);
  pthread_create(&thread, NULL, lose_in_thread, NULL);
  pthread_join(thread, NULL);
  keep_cache();
  lose_list();
  lose_cycle();
  keep_by_middle();
  keep_in_thread_storage();
  keep_in_mapping();
  lose_large();
  if (strcmp(ending, "return") != 0)
    keep_on_stack(strcmp(ending, "_exit") == 0);
  lose_last();
}
