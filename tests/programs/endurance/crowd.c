/* crowd threads N: that many threads, all alive at once. crowd processes N: that many short
 * programs, eight at a time. crowd steady SECONDS: a light load of changing stacks and blocks. */
#include <pthread.h>
#include <sys/wait.h>
#include <time.h>

#include "../awkward/common.h"

static pthread_barrier_t all_started;

KEEP static uint64_t work(uint64_t steps) {
  void* volatile block = malloc(1000);
  uint64_t result = spin(steps, steps);
  free(block);
  return result;
}

static void* run_thread(void* result) {
  pthread_barrier_wait(&all_started);
  *(uint64_t*)result = work(2 * MS);
  return NULL;
}

static uint64_t run_threads(long count) {
  pthread_t* threads = calloc(count, sizeof *threads);
  uint64_t* results = calloc(count, sizeof *results);
  uint64_t sum = 0;
  pthread_barrier_init(&all_started, NULL, count);
  for (long i = 0; i < count; ++i)
    CHECK(pthread_create(&threads[i], NULL, run_thread, &results[i]) == 0);
  for (long i = 0; i < count; ++i) {
    pthread_join(threads[i], NULL);
    sum += results[i];
  }
  free(threads);
  free(results);
  return sum;
}

static uint64_t run_processes(char* program, long count) {
  uint64_t succeeded = 0;
  int status = 0;
  for (long i = 0; i < count; ++i) {
    if (fork() == 0) {
      execl(program, program, "child", "0", NULL);
      _exit(1);
    }
    if (i >= 8 && wait(&status) > 0)
      succeeded += status == 0;
  }
  while (wait(&status) > 0)
    succeeded += status == 0;
  return succeeded;
}

KEEP static uint64_t descend(uint64_t depth) {
  return (depth ? descend(depth - 1) : work(MS)) + spin(depth, depth);
}

static uint64_t run_steadily(long seconds) {
  uint64_t sum = 0;
  time_t end = time(NULL) + seconds;
  for (uint64_t round = 0; time(NULL) < end; ++round) {
    sum |= descend(round % 50);
    usleep(20000);
  }
  return sum != 0;
}

int main(int count, char** arguments) {
  CHECK(count == 3);
  long number = strtol(arguments[2], NULL, 10);
  if (strcmp(arguments[1], "child") == 0)
    return work(MS) == 0;
  if (strcmp(arguments[1], "threads") == 0)
    print_checksum(run_threads(number));
  else if (strcmp(arguments[1], "processes") == 0)
    print_checksum(run_processes(arguments[0], number));
  else
    print_checksum(run_steadily(number));
  return 0;
}
