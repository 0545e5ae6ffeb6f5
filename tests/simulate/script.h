// The program of a simulated MPI job. Each line is `WHO STEP ARGUMENT...`, and stands for that line
// of `job.c`. WHO is a rank, `FIRST-LAST`, `all`, or `turn` for another rank in each round.
//
//   work PATH MS        on the CPU in PATH, such as step/refine
//   sleep PATH MS       asleep there
//   starve MS           ready, without a CPU
//   send|ssend|isend|issend PEER BYTES [TAG], recv|irecv|probe PEER [TAG]
//                       PEER is a rank, or +N or -N around a ring. A synchronous send waits for
//                       its receive
//   lazy_irecv PEER     an irecv whose message moves only once the rank waits for it
//   waitall, poll [N]   completes the requests, by waiting, or by a loop that tests in N places
//   barrier, ibarrier, allreduce, scan, bcast ROOT, reduce ROOT
//   die                 ends the rank, and leaves stuck those that wait for it
#pragma once

#include <cstdint>
#include <istream>
#include <string>
#include <vector>

namespace simulate {

struct Step {
  uint32_t line = 0;
  std::string who;
  std::string what;
  std::vector<std::string> arguments;

  bool is_for(int rank, int ranks, int round) const;
  double number(size_t argument) const;
  int peer(int rank, int ranks) const;
};

std::vector<Step> read_script(std::istream& in);

}  // namespace simulate
