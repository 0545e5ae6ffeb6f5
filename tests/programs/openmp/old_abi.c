// Opens a region with the calls that GCC made before version 4.9.
#include <omp.h>
#include <unistd.h>

void GOMP_parallel_start(void (*body)(void*), void* data, unsigned threads);
void GOMP_parallel_end(void);

__attribute__((noinline)) static void body(void* delay) {
  if (omp_get_thread_num() == 1)
    usleep(*(int*)delay);
}

int main(void) {
  int delay = 200000;
  GOMP_parallel_start(body, &delay, 2);
  body(&delay);
  GOMP_parallel_end();
}
