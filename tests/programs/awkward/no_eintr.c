/* Has no signal handlers, so it treats EINTR as fatal. Alternates short bursts
 * of work with calls that SA_RESTART does not restart, beside a busy thread. */
#include "common.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <time.h>

KEEP uint64_t between_waits(uint64_t x) { return spin(MS * 2 / 3, x); }
KEEP uint64_t background_work(uint64_t x) { return spin(300 * MS, x); }

KEEP void* busy_thread(void* result) {
  *(uint64_t*)result = background_work(2);
  return NULL;
}

KEEP void wait_once(int kind, int epoll_fd, int socket_fd) {
  struct timespec ts = {0, 500000};
  struct timeval tv = {0, 500};
  struct epoll_event event;
  sigset_t set;
  char byte;
  switch (kind) {
    case 0:
      CHECK(nanosleep(&ts, NULL) == 0);
      break;
    case 1:
      CHECK(poll(NULL, 0, 1) == 0);
      break;
    case 2:
      CHECK(select(0, NULL, NULL, NULL, &tv) == 0);
      break;
    case 3:
      CHECK(epoll_wait(epoll_fd, &event, 1, 1) == 0);
      break;
    case 4:
      CHECK(recv(socket_fd, &byte, 1, 0) == -1 && errno == EAGAIN);
      break;
    default:
      sigemptyset(&set);
      sigaddset(&set, SIGUSR1);
      CHECK(sigtimedwait(&set, NULL, &ts) == -1 && errno == EAGAIN);
  }
}

int main(void) {
  int epoll_fd = epoll_create1(0), pair[2];
  struct timeval timeout = {0, 1000};
  CHECK(epoll_fd >= 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
  CHECK(setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0);

  pthread_t thread;
  uint64_t x = 1, y;
  CHECK(pthread_create(&thread, NULL, busy_thread, &y) == 0);
  for (int i = 0; i < 210; i++) {
    x = between_waits(x);
    wait_once(i % 6, epoll_fd, pair[0]);
  }
  CHECK(pthread_join(thread, NULL) == 0);
  print_checksum(x ^ y);
}
