// The one model: everything that measures ends in a Profile, and everything that shows starts here.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "model/code.h"
#include "model/cost.h"
#include "model/fault.h"
#include "model/parallel.h"
#include "model/table.h"

namespace strata {

struct Process {
  int32_t pid = 0;
  std::string name;
  int32_t rank = -1;  ///< in a parallel job
  std::string host;   ///< the machine of a rank
  std::string job;    ///< the same in all ranks of one job; empty if its launcher gives it no name
  int32_t job_size = 0;
  std::vector<std::string> command;  ///< its arguments, the program first; empty if unknown
  bool operator==(const Process&) const = default;
};

struct Thread {
  ProcessId process{};
  int32_t tid = 0;
  std::string name;
  bool operator==(const Thread&) const = default;
};

/// Something that the collector or reader wants the user to know. Reports show it as a finding.
struct Note {
  std::string kind;  ///< such as `python-version`
  std::string text;
  bool operator==(const Note&) const = default;
};

/// How the profile came about.
struct Run {
  std::string tool;  ///< `record`, `count`, or the name of an imported format
  std::vector<std::string> command;
  std::string method;    ///< how it was measured, as a phrase for the report's heading
  int64_t started = 0;   ///< nanoseconds since 1970; 0 if unknown
  int64_t duration = 0;  ///< nanoseconds; 0 if unknown
  uint64_t lost = 0;     ///< samples that were taken but not recorded
  bool operator==(const Run&) const = default;
};

struct Profile {
  Run run;
  std::vector<Note> notes;

  Table<ModuleId, Module> modules;
  Table<FileId, SourceFile> files;
  Table<FunctionId, Function> functions;
  Table<LocationId, Location> locations;
  Table<ProcessId, Process> processes;
  Table<ThreadId, Thread> threads;
  Table<StackId, StackNode> stacks;

  std::vector<Sample> samples;
  std::vector<Site> sites;
  std::vector<Arc> arcs;
  std::vector<Jump> jumps;
  std::vector<Distribution> distributions;
  std::vector<Level> levels;
  std::vector<Fault> faults;
  std::vector<MpiCall> mpi_calls;
  std::vector<Transfer> transfers;
  std::vector<Communicator> communicators;
  std::vector<ClockReading> clock_readings;
  std::vector<RegionPart> region_parts;
  std::vector<ThreadWait> thread_waits;
  std::vector<Metric> metrics;  ///< the first is the default

  bool operator==(const Profile&) const = default;
};

/// The metric of that name, or null.
const Metric* find_metric(const Profile& profile, std::string_view name);

bool has_note(const Profile& profile, std::string_view kind);

/// The one validity check: every id is in range, stacks form a tree, costs are finite.
Result<> validate(const Profile& profile);

}  // namespace strata
