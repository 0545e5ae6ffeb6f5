#include "analysis/findings.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <span>

#include "analysis/blame.h"
#include "analysis/breakdown.h"
#include "analysis/caveats.h"
#include "analysis/heap_findings.h"
#include "analysis/heap_sites.h"
#include "analysis/mpi/job_caveats.h"
#include "analysis/mpi/job_findings.h"
#include "analysis/names.h"
#include "analysis/ownership.h"
#include "analysis/places.h"
#include "analysis/probes.h"
#include "analysis/region_findings.h"
#include "analysis/simulated_findings.h"
#include "analysis/units.h"
#include "base/file.h"

namespace strata {
namespace {

// The least shares, in percent, that are worth a sentence.
constexpr double notable = 5;
constexpr double large = 10;
constexpr double decisive = 25;

template <class Key>
using Ranking = std::vector<std::pair<Key, Cost>>;

/// The cost of each value of `key` among the charges that pass `keep`, the largest first.
template <class Keep, class KeyOf>
auto rank(const std::vector<Charge>& charges, Keep keep, KeyOf key) {
  using Key = std::remove_cvref_t<std::invoke_result_t<KeyOf, const Charge&>>;
  std::map<Key, Cost> sums;
  for (const Charge& charge : charges) {
    if (keep(charge))
      sums[std::invoke(key, charge)] += charge.cost;
  }
  Ranking<Key> ranking(sums.begin(), sums.end());
  std::ranges::stable_sort(ranking, std::greater(), &Ranking<Key>::value_type::second);
  return ranking;
}

/// How a sentence speaks of `part` of a cost that it has just named.
std::string portion(Cost part, Cost whole) {
  return part >= 0.95 * whole ? "nearly all" : format_share(part, whole);
}

/// Whether there are frames that a folded report would charge to others.
bool can_fold(const Profile& profile) {
  for (LocationId id : profile.locations.ids()) {
    for (const SourceFrame& frame : profile.locations[id].frames) {
      if (frame.inlined || profile.functions[frame.function].language == Language::python)
        return true;
    }
  }
  return false;
}

class Answers {
 public:
  Answers(const Selection& selection, const CallGraph& graph)
      : selection_(selection),
        profile_(selection.profile),
        graph_(graph),
        charges_(charges(selection)) {}

  std::vector<Finding> list() {
    if (graph_.total <= 0)
      return {};
    if (percent(own_code(), graph_.total) < decisive)
      any_code();
    if (selection_.metric.name != "wall") {  // waiting is neither Python nor native nor system
      split();
      system_time();
    }
    chores();
    most_called();
    parallelism();
    return std::move(found_);
  }

 private:
  void add(std::string kind, std::string text, const Place& place = {}) {
    found_.push_back({std::move(kind), std::move(text), place.function, place.file, place.line});
  }

  bool is(double least, Cost cost) const { return percent(cost, graph_.total) >= least; }

  std::string share(Cost cost) const {
    return fmt::format("{} of {}", format_share(cost, graph_.total),
                       metric_phrase(selection_.metric));
  }

  std::string name(FunctionId function) const { return short_name(profile_.functions[function]); }

  std::string at(const Place& place) const { return at_place(profile_, place); }

  std::string brief(const Place& place) const {
    return place.line != 0 ? position(profile_, place.file, place.line) : name(place.function);
  }

  template <class Keep>
  std::string called_from(Keep keep, Cost cost) const {
    auto callers = rank(charges_, keep, &Charge::caller);
    if (!callers.front().first)
      return "";
    std::string first = brief(callers.front().first);
    if (callers.front().second >= 0.9 * cost)
      return ", called from " + first;
    std::string text =
        fmt::format(", called from {} ({})", first, format_share(callers.front().second, cost));
    if (callers.size() == 2 && callers.back().first)
      return fmt::format("{} and {}", text, brief(callers.back().first));
    return text + " and elsewhere";
  }

  template <class Keep>
  std::string inside(Keep keep, Cost cost) const {
    for (auto [function, part] : rank(charges_, keep, &Charge::inside)) {
      if (function != FunctionId::none && part >= cost / 3)
        return fmt::format(
            "; {} of that is {}", portion(part, cost),
            name(function) == "_find_and_load" ? "importing" : "inside " + name(function));
    }
    return "";
  }

  /// The hot lines of the user's code. Returns the cost that the findings explain.
  Cost own_code() {
    auto has_place = [](const Charge& charge) {
      return charge.place && charge.chore != Chore::spinning;
    };
    Cost explained = 0;
    for (const Charge& charge : charges_)
      explained += charge.chore == Chore::spinning ? charge.cost : 0;
    std::map<FunctionId, Cost> named;
    for (auto [place, cost] : rank(charges_, has_place, &Charge::place)) {
      if (found_.size() == 3 || !is(found_.empty() ? notable : large, cost))
        break;
      auto here = [&, place = place](const Charge& charge) {
        return has_place(charge) && charge.place == place;
      };
      add(place.line != 0 ? "hot-line" : "hot-function",
          fmt::format("{} is {}{}{}", share(cost), at(place), called_from(here, cost),
                      inside(here, cost)),
          place);
      explained += cost;
      named[place.function] += cost;
    }
    // A loop of many lines can outweigh each of them.
    auto functions =
        rank(charges_, has_place, [](const Charge& charge) { return charge.place.function; });
    if (functions.empty())
      return explained;
    auto [function, cost] = functions.front();
    if (is(large, cost - named[function]) && cost > 1.5 * named[function] &&
        name(function) != "<module>") {
      add("hot-function", fmt::format("{} is {}, over all its lines", share(cost), at({function})),
          {function});
      explained += cost - named[function];
    }
    return explained;
  }

  /// For a program whose cost is not in code that is known to be the user's.
  void any_code() {
    std::optional<CallGraph> refolded;
    if (!selection_.detail.fold && selection_.has_stacks() && can_fold(profile_))
      refolded =
          call_graph(selection_.with(Detail{.fold = true, .inlines = selection_.detail.inlines}));
    const CallGraph& graph = refolded ? *refolded : graph_;
    std::vector<FunctionId> order = by_self_cost(graph, profile_);
    std::erase_if(order,
                  [&](FunctionId id) { return profile_.functions[id].kind >= FunctionKind::cut; });
    if (order.empty())
      return;
    FunctionId top = order.front();
    Cost self = graph.functions[top].self;
    if (!is(large, self))
      spread_out(graph, order);
    else if (std::ranges::count(found_, top, &Finding::function) == 0)
      add("hot-function",
          fmt::format("{} is {} itself{}", share(self), at({top}), main_caller(graph, top)), {top});
  }

  std::string main_caller(const CallGraph& graph, FunctionId function) const {
    Cost inclusive = graph.functions[function].inclusive;
    for (const Edge& edge : graph.edges) {
      if (edge.callee == function && edge.caller != function && edge.caller != FunctionId::none &&
          profile_.functions[edge.caller].kind != FunctionKind::cut &&
          edge.inclusive > inclusive / 2)
        return fmt::format(", {}called from {}", edge.inclusive < 0.9 * inclusive ? "mostly " : "",
                           name(edge.caller));
    }
    return "";
  }

  void spread_out(const CallGraph& graph, const std::vector<FunctionId>& order) {
    size_t count = 0;
    Cost sum = 0;
    for (; count < order.size() && sum < graph.total / 2; ++count)
      sum += graph.functions[order[count]].self;
    if (count > 5 && sum >= graph.total / 2)
      add("flat",
          fmt::format(
              "No function stands out: the costliest, {}, has {}, and it takes {} to make up half",
              name(order.front()), share(graph.functions[order.front()].self),
              plural(count, "function")),
          {order.front()});
    // The least that still holds a third: callers come first on a tie, as they have less of their
    // own.
    FunctionId narrowest = FunctionId::none;
    for (FunctionId id : order) {
      Cost inclusive = graph.functions[id].inclusive;
      if (profile_.functions[id].kind == FunctionKind::named && !graph.functions[id].estimated &&
          inclusive >= graph.total / 3 && inclusive < 0.9 * graph.total &&
          (narrowest == FunctionId::none || inclusive < graph.functions[narrowest].inclusive))
        narrowest = id;
    }
    if (narrowest != FunctionId::none)
      add("hot-path",
          fmt::format("{} is {} and what it calls", share(graph.functions[narrowest].inclusive),
                      at({narrowest})),
          {narrowest});
  }

  Cost cost_in(Layer layer) const {
    Cost sum = 0;
    for (const Charge& charge : charges_)
      sum += charge.layer == layer ? charge.cost : 0;
    return sum;
  }

  void split() {
    Cost python = cost_in(Layer::python);
    Cost builtin = cost_in(Layer::builtin);
    Cost system = cost_in(Layer::system);
    if (python == 0 && !is(1, system))
      return;
    Cost native = cost_in(Layer::native) + builtin;
    std::string text = fmt::format("Native code takes {}", share(native));
    bool sees_system = system != 0 || profile_.run.tool == "record";
    if (python != 0)
      text = fmt::format("Python takes {}{} native code {}", share(python),
                         sees_system ? "," : " and", format_share(native, graph_.total));
    if (python != 0 && is(1, builtin))
      text += fmt::format(" ({} in built-ins)", format_share(builtin, graph_.total));
    if (sees_system)
      text += fmt::format(" and the system {}", format_share(system, graph_.total));
    add("split", text);
  }

  /// System calls go through the C library. Other code enters the kernel by touching a new page.
  bool is_page_fault(FunctionId entry) const {
    const Function& function = profile_.functions[entry];
    auto has = [&](std::string_view part) { return function.name.find(part) != std::string::npos; };
    if (is_c_library(profile_.modules[function.module].path))
      return has("memset") || has("memcpy") || has("memmove") || has("_int_malloc");
    if (profile_.modules[function.module].path.starts_with('['))
      return false;  // it stands for a whole library, whose system calls are not seen
    bool has_c_library = false;
    for (ModuleId id : profile_.modules.ids())
      has_c_library |= base_name(profile_.modules[id].path).starts_with("libc.so");
    return has_c_library && function.module != ModuleId::none && !has("yscall") && !has("runtime.");
  }

  void system_time() {
    Cost cost = cost_in(Layer::system);
    if (!is(notable, cost))
      return;
    auto in_system = [](const Charge& charge) { return charge.layer == Layer::system; };
    auto cause = [](const Charge& charge) {
      return charge.place ? charge.place : Place{charge.inside};
    };
    auto [place, part] = rank(charges_, in_system, cause).front();
    auto here = [&, place = place](const Charge& charge) {
      return in_system(charge) && cause(charge) == place;
    };
    auto [entry, entered] = rank(charges_, here, &Charge::user_leaf).front();
    if (!place &&
        (entry == FunctionId::none || profile_.functions[entry].kind >= FunctionKind::cut))
      return;
    std::string text = fmt::format("{} of the system time is caused {}",
                                   part < cost * 0.995 ? format_share(part, cost) : "All",
                                   at(place ? place : Place{entry}));
    text += place ? called_from(here, part) : "";
    FunctionId via = rank(charges_, here, &Charge::inside).front().first;
    via = via == place.function ? FunctionId::none : via;
    if (via != FunctionId::none)
      text += ", through " + name(via);
    if (entered > part / 2 && is_page_fault(entry))
      text += ", probably by touching new memory";
    else if (entered > part / 2 && place && entry != via && entry != place.function &&
             profile_.functions[entry].kind == FunctionKind::named)
      text += fmt::format("{} {}", via == FunctionId::none ? ", through" : " and", name(entry));
    add("system", text, place);
  }

  void chores() {
    struct Advice {
      Chore chore;
      const char* kind;
      const char* work;
      const char* remedy;
    };
    constexpr std::array advice = {
        Advice{Chore::importing, "imports", "importing modules", "import less, or later"},
        Advice{Chore::loading, "loading", "loading shared libraries", "start fewer processes"},
        Advice{Chore::allocating, "allocation", "allocating and freeing memory",
               "reuse or reserve it"},
        Advice{Chore::collecting, "garbage", "Python's garbage collector",
               "see gc.freeze and gc.set_threshold"},
        Advice{Chore::throwing, "exceptions", "throwing C++ exceptions",
               "keep them for rare cases"},
        Advice{Chore::spinning, "spinning", "spinning for other threads or ranks",
               "that is waiting, not work"}};
    if (selection_.metric.unit == "bytes" || selection_.metric.name == "allocations")
      return;
    for (const Advice& entry : advice) {
      auto places = rank(
          charges_, [&](const Charge& charge) { return charge.chore == entry.chore; },
          &Charge::place);
      Cost cost = 0;
      for (const auto& row : places)
        cost += row.second;
      if (!is(large, cost))
        continue;
      auto [place, part] = places.front();
      bool located = place && part >= cost / 3;
      add(entry.kind,
          fmt::format("{} goes to {}{}; {}", share(cost), entry.work,
                      located ? fmt::format(", {} of that {}", portion(part, cost), at(place)) : "",
                      entry.remedy),
          located ? place : Place{});
    }
  }

  void most_called() {
    FunctionId most = FunctionId::none;
    Cost all = 0;
    for (FunctionId id : graph_.functions.ids()) {
      all += graph_.functions[id].calls.value_or(0);
      most = graph_.functions[id].calls > graph_.functions[most].calls ? id : most;
    }
    const FunctionCost& cost = graph_.functions[most];
    if (cost.calls.value_or(0) < 1000 || selection_.metric.name == calls_metric ||
        !is(1, cost.inclusive))
      return;
    add("calls",
        fmt::format("{} is called most: {} ({} of all calls), for {}", name(most),
                    plural(*cost.calls, "time"), format_share(*cost.calls, all),
                    share(cost.inclusive)),
        {most});
  }

  void parallelism() {
    std::vector<Group> processes = breakdown(selection_, Grouping::process);
    std::vector<Group> threads = breakdown(selection_, Grouping::thread);
    if (processes.size() > 1) {
      std::map<std::string, Cost> programs;
      for (const Group& process : processes)
        programs[process.name.substr(0, process.name.rfind(" ("))] += process.self;
      auto top = std::ranges::max_element(programs, {}, [](const auto& row) { return row.second; });
      add("processes",
          fmt::format("Of {} processes, {} takes {}", format_count(processes.size()),
                      programs.size() > 1 ? top->first : processes.front().name,
                      share(programs.size() > 1 ? top->second : processes.front().self)));
    } else if (threads.size() > 1 && is(notable, graph_.total - threads.front().self)) {
      add("threads",
          fmt::format("Of {} threads, {} is the busiest, with {}", format_count(threads.size()),
                      threads.front().name, share(threads.front().self)));
    }
    const Metric& metric = selection_.metric;
    double elapsed = profile_.run.duration;
    if (metric.name == "cpu" && metric.unit == "nanoseconds" && elapsed > 2e8 &&
        graph_.total < elapsed / 2 &&
        std::ranges::count(profile_.notes, "filter", &Note::kind) == 0)
      add("waiting",
          fmt::format("The run took {} but used the CPU for {}; the rest is waiting, which "
                      "--wall shows",
                      format_cost(elapsed, metric.unit), format_cost(graph_.total, metric.unit)));
  }

  const Selection& selection_;
  const Profile& profile_;
  const CallGraph& graph_;
  std::vector<Charge> charges_;
  std::vector<Finding> found_;
};

}  // namespace

std::vector<Finding> findings(const Selection& selection, const CallGraph& graph) {
  return findings(selection, graph, analyse_job(selection.profile).get());
}

std::vector<Finding> findings(const Selection& selection, const CallGraph& graph, const Job* job) {
  std::vector<Finding> result;
  // The user chose what probes count, so its shares say nothing of where the program is costly.
  if (is_heap_profile(selection.profile))
    result = heap_findings(selection);
  else if (!is_probed(selection.profile, selection.metric))
    result = Answers(selection, graph).list();
  std::ranges::move(region_findings(selection), std::inserter(result, result.begin()));
  std::ranges::move(simulated_findings(selection), std::inserter(result, result.begin()));
  if (job) {
    std::erase_if(result, [](const Finding& finding) { return finding.kind == "processes"; });
    std::vector<Finding> first = job_findings(*job);
    result.insert(result.begin(), first.begin(), first.end());
    std::ranges::move(job_caveats(*job), std::back_inserter(result));
  }
  std::ranges::move(caveats(selection, graph), std::back_inserter(result));
  return result;
}

}  // namespace strata
