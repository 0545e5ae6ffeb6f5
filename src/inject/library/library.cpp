// libstrata: the functions of strata.h.
#include <dlfcn.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <cerrno>
#include <climits>
#include <csignal>

#include "wire/control.h"

#pragma GCC visibility push(default)
#include "strata.h"
#pragma GCC visibility pop

namespace {

using strata::wire::Action;

struct State {
  pid_t owner = 0;     ///< a child of fork starts afresh
  pid_t recorder = 0;  ///< the one that strata_start began
  int connection = -1;
  bool searched = false;
};

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
State state;

/// Holds the lock, and leaves errno as it was.
class Locked {
 public:
  Locked() {
    pthread_mutex_lock(&mutex);
    if (state.owner != getpid()) {
      disconnect();
      state = {.owner = getpid()};
    }
  }
  Locked(const Locked&) = delete;
  ~Locked() {
    pthread_mutex_unlock(&mutex);
    errno = saved_errno_;
  }

  static void disconnect() {
    if (state.connection >= 0)
      close(state.connection);
    state.connection = -1;
    state.searched = false;
  }

 private:
  int saved_errno_ = errno;
};

/// Regions look for a run only once, so that they cost next to nothing without one.
int request(Action action, const char* region = "") {
  bool wants_reply = action != Action::enter_region && action != Action::leave_region;
  if (state.connection < 0 && (wants_reply || !state.searched)) {
    state.connection = state.recorder ? strata::wire::connect_to_run(state.recorder)
                                      : strata::wire::connect_to_covering_run(getpid());
    if (!strata::wire::is_trusted_peer(state.connection))
      Locked::disconnect();
    state.searched = true;
  }
  if (state.connection < 0)
    return -1;

  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  strata::wire::Request message{action, gettid(), now.tv_sec * 1'000'000'000 + now.tv_nsec};
  strncpy(message.region.data(), region, message.region.size() - 1);
  char verdict = '+';
  if (TEMP_FAILURE_RETRY(send(state.connection, &message, sizeof message, MSG_NOSIGNAL)) <= 0 ||
      (wants_reply && TEMP_FAILURE_RETRY(recv(state.connection, &verdict, 1, 0)) <= 0)) {
    Locked::disconnect();
    return -1;
  }
  return verdict == '+' ? 0 : -1;
}

int ask(Action action) {
  Locked locked;
  return request(action);
}

/// 0 on failure. The recorder gets a process group of its own, so that Ctrl-C reaches only the
/// program, and none of the program's descriptors or variables that could start another recorder.
pid_t spawn_recorder(const char* path) {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&spawn_recorder), &library);
  const char* name = strrchr(library.dli_fname, '/');
  std::array<char, PATH_MAX> program;
  snprintf(program.data(), program.size(), "%.*s/../bin/strata",
           static_cast<int>(name ? name - library.dli_fname : 0), library.dli_fname);
  std::array<char, 16> pid;
  snprintf(pid.data(), pid.size(), "%d", getpid());
  std::array<const char*, 8> arguments = {"strata", "record", "-q", "-p", pid.data(), "-o", path};
  std::array<char*, 1> no_variables{};

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  prctl(PR_SET_PTRACER, getpid());  // under Yama, lets this process's descendants read it
  pid_t recorder = 0;
  int error = posix_spawn(&recorder, program.data(), &actions, &attributes,
                          const_cast<char**>(arguments.data()), no_variables.data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  return error ? 0 : recorder;
}

__attribute__((constructor)) void prepare_for_fork() {
  auto lock = [] { pthread_mutex_lock(&mutex); };
  auto unlock = [] { pthread_mutex_unlock(&mutex); };
  pthread_atfork(lock, unlock, unlock);
}

__attribute__((destructor)) void finish_at_exit() { strata_stop(); }

}  // namespace

int strata_start(const char* path) {
  Locked locked;
  if (state.recorder != 0)
    return -1;
  Locked::disconnect();
  state.recorder = spawn_recorder(path);
  // The recorder answers once it is sampling.
  while (state.recorder != 0 && request(Action::resume) != 0) {
    if (waitpid(state.recorder, nullptr, WNOHANG) != 0)
      state.recorder = 0;
    usleep(1000);
  }
  return state.recorder != 0 ? 0 : -1;
}

int strata_stop(void) {
  Locked locked;
  if (state.recorder == 0)
    return -1;
  request(Action::stop);
  Locked::disconnect();
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(state.recorder, &status, 0));
  state.recorder = 0;
  return status == 0 ? 0 : -1;
}

int strata_pause(void) { return ask(Action::pause); }
int strata_resume(void) { return ask(Action::resume); }
int strata_zero(void) { return ask(Action::zero); }
int strata_dump(void) { return ask(Action::dump); }

void strata_enter_region(const char* name) {
  Locked locked;
  request(Action::enter_region, name && *name ? name : "region");
}

void strata_leave_region(void) { ask(Action::leave_region); }
