// OpenMP programs with planted delays, which measure their own waiting. Each prints, in seconds,
// the waiting of all its threads and what equal work would save.
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../record/burn.h"

enum { rounds = 10, most_threads = 64 };

static double waited, gain;

static double now(void) { return omp_get_wtime(); }

__attribute__((noinline)) void common_work(void) { burn(0.004); }
__attribute__((noinline)) void extra_work(void) { burn(0.016); }

// The last thread has five times the work of the others.
__attribute__((noinline)) void at_the_end(int is_balanced) {
  for (int round = 0; round < rounds; ++round) {
    double arrived[most_threads];
    int team = 0;
#pragma omp parallel  // end
    {
      common_work();
      if (is_balanced || omp_get_thread_num() == omp_get_num_threads() - 1)
        extra_work();
      team = omp_get_num_threads();
      arrived[omp_get_thread_num()] = now();
    }
    double end = now();
    for (int thread = 0; thread < team; ++thread)
      waited += end - arrived[thread];
    gain += is_balanced ? 0 : 0.016 * (team - 1) / team;
  }
}

// One region with many barriers, at which thread 0 is late, or each thread in turn.
__attribute__((noinline)) void at_barriers(int in_turn, int count) {
#pragma omp parallel reduction(+ : waited)  // barriers
  for (int round = 0; round < count; ++round) {
    int team = omp_get_num_threads();
    common_work();
    if (omp_get_thread_num() == (in_turn ? round % team : 0)) {
      extra_work();
      gain += 0.016 * (team - 1) / team;
    }
    double arrived = now();
#pragma omp barrier  // barrier
    waited += now() - arrived;
  }
}

__attribute__((noinline)) void hold(omp_lock_t* lock, volatile int* is_held) {
  omp_set_lock(lock);  // holder
  *is_held = 1;
  usleep(40000);
  omp_unset_lock(lock);
}

// Thread 1 holds a lock while the others want it.
__attribute__((noinline)) void at_a_lock(void) {
  omp_lock_t lock;
  omp_init_lock(&lock);
  for (int round = 0; round < rounds; ++round) {
    volatile int is_held = 0;
#pragma omp parallel reduction(+ : waited)  // lock
    if (omp_get_thread_num() == 1) {
      hold(&lock, &is_held);
    } else {
      while (!is_held)
        usleep(100);
      double asked = now();
      omp_set_lock(&lock);  // waiter
      waited += now() - asked;
      omp_unset_lock(&lock);
    }
  }
}

// All the work is in a critical section.
__attribute__((noinline)) void at_a_critical_section(void) {
#pragma omp parallel reduction(+ : waited)  // critical
  for (int round = 0; round < rounds / 2; ++round) {
    double asked = now();
#pragma omp critical
    {
      waited += now() - asked;
      usleep(30000);
    }
#pragma omp barrier
  }
}

// Each iteration needs the one before, which another thread has.
__attribute__((noinline)) void in_order(void) {
#pragma omp parallel for ordered(1) schedule(static, 1) reduction(+ : waited)
  for (int round = 0; round < rounds; ++round) {
    double asked = now();
#pragma omp ordered depend(sink : round - 1)  // sink
    waited += now() - asked;
    usleep(30000);
#pragma omp ordered depend(source)
  }
}

// Thread 1 waits in a loop of its own.
__attribute__((noinline)) void testing_a_lock(void) {
  omp_lock_t lock;
  omp_init_lock(&lock);
  omp_set_lock(&lock);
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 0) {
    burn(0.3);
    omp_unset_lock(&lock);
  } else {
    while (!omp_test_lock(&lock)) {
    }
  }
}

__attribute__((noinline)) void in_teams(void) {
#pragma omp teams num_teams(2)
  burn(0.1);
  at_the_end(1);
}

__attribute__((noinline)) void on_a_device(void) {
#pragma omp target
  burn(0.1);
  at_the_end(1);
}

// The tasks run while the threads are at a barrier or wait for them.
__attribute__((noinline)) void in_tasks(void) {
#pragma omp parallel  // tasks
#pragma omp single
  for (int round = 0; round < 2; ++round) {
    for (int task = 0; task < 40; ++task) {
#pragma omp task  // task
      {
        common_work();
        __asm__ volatile("");
      }
    }
    if (round == 0) {
#pragma omp taskwait
    }
  }
  __asm__ volatile("");
}

__attribute__((noinline)) void inner(int count) {
#pragma omp parallel num_threads(2)  // inner
  for (int i = 0; i < count; ++i)
    extra_work();
}

__attribute__((noinline)) void nested(int count) {
  omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)  // outer
  for (int i = 0; i < count; ++i)
    inner(count);
}

__attribute__((noinline)) void set_up(void) { burn(0.4); }

__attribute__((noinline)) void mostly_serial(void) {
  double start = now();
  set_up();
  double serial = now() - start;
  at_the_end(1);
  waited = serial;
}

int main(int count, char** arguments) {
  const char* name = count > 1 ? arguments[1] : "";
  if (strcmp(name, "end") == 0 || strcmp(name, "balanced") == 0)
    at_the_end(name[0] == 'b');
  else if (strcmp(name, "barriers") == 0 || strcmp(name, "turns") == 0)
    at_barriers(name[0] == 't', rounds + 2);
  else if (strcmp(name, "endless") == 0)
    at_barriers(0, 100000);
  else if (strcmp(name, "lock") == 0)
    at_a_lock();
  else if (strcmp(name, "critical") == 0)
    at_a_critical_section();
  else if (strcmp(name, "ordered") == 0)
    in_order();
  else if (strcmp(name, "testing") == 0)
    testing_a_lock();
  else if (strcmp(name, "teams") == 0)
    in_teams();
  else if (strcmp(name, "target") == 0)
    on_a_device();
  else if (strcmp(name, "tasks") == 0)
    in_tasks();
  else if (strcmp(name, "nested") == 0)
    nested(count);
  else if (strcmp(name, "serial") == 0)
    mostly_serial();
  printf("%f %f\n", waited, gain);
}
