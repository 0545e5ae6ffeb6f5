// Uses each kind of OpenMP construct, and prints results that do not depend on the schedule.
#include <omp.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { size = 1000 };

static long fibonacci(int n) {
  if (n < 2)
    return n;
  long first = 0;
  long second = 0;
#pragma omp task shared(first)
  first = fibonacci(n - 1);
#pragma omp task shared(second) if (n > 5)
  second = fibonacci(n - 2);
#pragma omp taskwait
  return first + second;
}

static void loops(void) {
  long sum = 0;
  unsigned long order = 0;
#pragma omp parallel for schedule(dynamic, 7)
  for (int i = 0; i < size; ++i) {
#pragma omp atomic
    sum += i;
  }
#pragma omp parallel
  {
#pragma omp for schedule(guided) reduction(+ : sum)
    for (int i = 0; i < size; ++i)
      sum += i;
#pragma omp for ordered schedule(dynamic)
    for (int i = 0; i < 20; ++i) {
#pragma omp ordered
      order = order * 3 + i;
    }
#pragma omp for ordered(1)
    for (int i = 1; i < 20; ++i) {
#pragma omp ordered depend(sink : i - 1)
      order = order * 5 + i;
#pragma omp ordered depend(source)
    }
  }
  printf("%ld %lu\n", sum, order);
}

static void sections_and_singles(void) {
  int first = 0;
  int second = 0;
  int copies = 0;
#pragma omp parallel sections
  {
#pragma omp section
    first = 1;
#pragma omp section
    second = 2;
  }
#pragma omp parallel reduction(+ : copies)
  for (int round = 0; round < 3; ++round) {
    int value = 0;
#pragma omp single copyprivate(value)
    value = 7;
    copies += value;
  }
  printf("%d %d %d\n", first, second, copies);
}

static void tasks(void) {
  long result = 0;
  long sum = 0;
  long chain = 1;
#pragma omp parallel
#pragma omp single
  {
    result = fibonacci(12);
#pragma omp taskloop reduction(+ : sum) grainsize(100)
    for (int i = 3; i < size; i += 2)
      sum += i;
#pragma omp taskgroup
    for (int i = 0; i < 10; ++i) {
#pragma omp task depend(inout : chain) priority(1)
      chain = chain * 2 + i;
    }
  }
#pragma omp parallel reduction(task, + : sum)
  {
#pragma omp task in_reduction(+ : sum)
    sum += 5;
  }
  printf("%ld %ld %ld %ld\n", result, sum, chain, fibonacci(6));
}

static void locks(void) {
  omp_lock_t lock;
  omp_nest_lock_t nested;
  omp_init_lock(&lock);
  omp_init_nest_lock(&nested);
  int counts[3] = {0};
  long double wide = 0;
#pragma omp parallel
  for (int round = 0; round < 20; ++round) {
    while (!omp_test_lock(&lock))
      usleep(10);
    ++counts[0];
    omp_unset_lock(&lock);
    omp_set_nest_lock(&nested);
    counts[1] += omp_test_nest_lock(&nested);
    omp_unset_nest_lock(&nested);
    omp_unset_nest_lock(&nested);
#pragma omp critical(named)
    ++counts[2];
#pragma omp atomic
    wide += 1;
  }
  printf("%d %d %d %Lg\n", counts[0], counts[1], counts[2], wide);
}

static void unusual_teams(int never) {
  int count = 0;
#pragma omp parallel if (never) reduction(+ : count)
  {
#pragma omp parallel num_threads(3) reduction(+ : count)
    {
#pragma omp parallel reduction(+ : count)
      ++count;
    }
  }
#pragma omp teams num_teams(2) thread_limit(1) reduction(+ : count)
#pragma omp parallel reduction(+ : count)
  ++count;
#pragma omp parallel
  {
#pragma omp cancel parallel if (omp_get_thread_num() == 0)
#pragma omp barrier
  }
  printf("%d\n", count);
}

static void fork_within_a_region(void) {
  pid_t child = 0;
#ifdef __clang__  // after GCC's has started threads, it hangs in the child
  locks();
#endif
  fflush(stdout);
#ifndef __clang__  // whose runtime fails an assertion in the child
#pragma omp parallel num_threads(1)
#endif
  child = fork();
  if (child == 0) {
    locks();
    fflush(stdout);
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  printf("%d\n", status);
}

int main(int count, char** arguments) {
  (void)arguments;
  if (count > 1)
    fork_within_a_region();
  loops();
  sections_and_singles();
  tasks();
  locks();
  unusual_teams(count > 9);
}
