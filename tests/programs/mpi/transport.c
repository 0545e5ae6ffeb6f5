// With LIBRARY, a stand-in for UCX that takes a while; without it, a program that calls that.
#include "../record/burn.h"

int ucp_worker_progress(void);

#ifdef LIBRARY
int ucp_worker_progress(void) {
  burn(0.3);
  return 1;
}
#else
int main(void) { return ucp_worker_progress() - 1; }
#endif
