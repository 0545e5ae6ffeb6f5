#include "script.h"

#include <sstream>

namespace simulate {

bool Step::is_for(int rank, int ranks, int round) const {
  if (who == "all" || who == "turn")
    return who == "all" || rank == round % ranks;
  size_t dash = who.find('-');
  return rank >= std::stoi(who) && rank <= std::stoi(dash == who.npos ? who : who.substr(dash + 1));
}

double Step::number(size_t argument) const {
  return argument < arguments.size() ? std::stod(arguments[argument]) : 0;
}

int Step::peer(int rank, int ranks) const {
  const std::string& word = arguments.at(0);
  return word[0] == '+' || word[0] == '-' ? (rank + ranks + std::stoi(word)) % ranks
                                          : std::stoi(word);
}

std::vector<Step> read_script(std::istream& in) {
  std::vector<Step> steps;
  std::string line;
  for (uint32_t number = 1; std::getline(in, line); ++number) {
    std::istringstream words(line);
    Step step{number};
    if (!(words >> step.who >> step.what))
      continue;
    for (std::string word; words >> word;)
      step.arguments.push_back(word);
    steps.push_back(std::move(step));
  }
  return steps;
}

}  // namespace simulate
