/* Each use_* function allocates directly, and uses its blocks in one known way. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#define USE __attribute__((noipa, optimize("no-optimize-sibling-calls"))) void

static volatile long sink;

static inline void* hide(void* block) {
  __asm__ volatile("" : "+r"(block) : : "memory");
  return block;
}

struct particle {
  char kind; /* and 7 bytes of padding */
  double x;
  long created; /* never read */
  long name[5]; /* read once */
};

USE use_fields(void) {
  enum { count = 100 };
  volatile struct particle* all[count];
  for (int i = 0; i < count; i++) {
    volatile struct particle* each = all[i] = hide(malloc(sizeof *each));
    each->kind = 1;
    each->x = each->created = i;
    for (int word = 0; word < 5; word++)
      each->name[word] = word;
  }
  for (int round = 0; round < 200; round++) {
    for (int i = 0; i < count; i++)
      sink += all[i]->kind + (long)all[i]->x;
  }
  for (int i = 0; i < count; i++) {
    for (int word = 0; word < 5; word++)
      sink += all[i]->name[word];
    free((void*)all[i]);
  }
}

USE use_large(void) {
  enum { count = 300000 };
  long* numbers = hide(calloc(count, sizeof *numbers));
  for (int round = 0; round < 3; round++) {
    for (int i = 0; i < count; i++)
      numbers[i] += i;
    hide(numbers);
  }
  free(numbers);
}

USE use_many_sizes(void) {
  for (size_t size = 1; size < 2000; size += 37) {
    volatile char* letters = hide(malloc(size));
    for (size_t i = 0; i < size; i++)
      letters[i] = 1;
    sink += letters[size - 1];
    free((void*)letters);
  }
}

USE use_strings(void) {
  for (int i = 0; i < 10; i++) {
    char* text = hide(malloc(100));
    hide(strcpy(text, hide("a text of 29 letters, in all.")));
    sink += strlen(text) + (strcmp(text, hide("a test")) > 0) + !strchr(text, 'l');
    hide(memcpy(text + 40, text, (size_t)hide((void*)30)));
    hide(memset(text + 70, 0, (size_t)hide((void*)13)));
    free(text);
  }
}

USE use_long_copy(void) {
  char* letters = hide(malloc(1 << 16));
  hide(memset(letters, 1, (size_t)hide((void*)30000)));
  hide(memcpy(letters + 30000, letters, (size_t)hide((void*)20000)));
  free(letters);
}

USE use_realloc(void) {
  volatile char* letters = hide(malloc(100));
  letters[0] = 1;
  letters = hide(realloc((void*)letters, 5000));
  letters = hide(realloc((void*)letters, 50));
  sink += letters[0];
  free((void*)letters);
}

USE use_kernel(void) {
  char* letters = hide(malloc(500));
  sink += read(open("/dev/zero", O_RDONLY), letters, 300);
  struct iovec parts[] = {{letters, 10}, {letters + 100, 20}};
  sink += writev(open("/dev/null", O_WRONLY), parts, 2);
  free(letters);
}

static void* read_often(void* shared) {
  for (int i = 0; i < 200000; i++)
    (void)*(volatile int*)shared;
  return NULL;
}

USE use_threads(void) {
  void* shared = hide(calloc(1, 2000));
  pthread_t threads[4];
  for (int i = 0; i < 4; i++)
    pthread_create(&threads[i], NULL, read_often, shared);
  for (int i = 0; i < 4; i++)
    pthread_join(threads[i], NULL);
  free(shared);
}

int main(int count, char** words) {
  use_fields();
  use_large();
  use_many_sizes();
  use_strings();
  use_long_copy();
  use_realloc();
  use_kernel();
  use_threads();
  if (count > 1)
    raise(atoi(words[1]));
}
