// Who is at the other end of a Unix socket.
#pragma once

#include <sys/socket.h>

namespace strata::wire {

/// As the kernel saw it when the connection was made. If there is none, the ids are nobody's.
inline ucred peer_of(int connection) {
  ucred peer{0, static_cast<uid_t>(-1), static_cast<gid_t>(-1)};
  socklen_t size = sizeof peer;
  getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer;
}

}  // namespace strata::wire
