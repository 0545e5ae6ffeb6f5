// simulate_job FOLDER RANKS ROUNDS JITTER DATE < SCRIPT: writes the files of a simulated MPI job.
#include <iostream>

#include "simulation.h"
#include "store/writer.h"

namespace {

strata::Result<> write_in_chunks(strata::Profile& profile, const std::string& path) {
  strata::ProfileWriter writer = TRY(strata::ProfileWriter::create(path));
  TRY(writer.append(profile));
  return writer.finish(profile);
}

}  // namespace

int main(int count, char** words) {
  if (count != 6)
    return 2;
  simulate::Settings settings{.ranks = std::stoi(words[2]),
                              .rounds = std::stoi(words[3]),
                              .date = std::stoll(words[5]) * 1'000'000'000,
                              .jitter = std::stod(words[4])};
  int rank = 0;
  for (strata::Profile& profile : run_job(simulate::read_script(std::cin), settings)) {
    auto written = write_in_chunks(profile, fmt::format("{}/rank-{}.strata", words[1], rank++));
    if (!written) {
      std::cerr << written.error().message << '\n';
      return 1;
    }
  }
}
