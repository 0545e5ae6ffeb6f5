#include "collect/count/slot_reader.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "collect/translator/free_slot.h"

namespace strata::counting {
namespace {

using shared::Counts;
using shared::Log;
using shared::SlotState;

/// A log is kept this long after its end, so that its last threads and children have been seen.
constexpr auto grace = std::chrono::milliseconds(100);
/// In another PID namespace, a process that has said that it exits is taken at its word after this.
constexpr auto foreign_grace = std::chrono::seconds(5);

}  // namespace

SlotReader::SlotReader(shared::Session& session, CodeNamer& namer, Harvester& harvester,
                       simulating::Simulation& simulation)
    : session_(session), namer_(namer), harvester_(harvester), simulation_(simulation) {
  if (struct stat status{}; stat("/proc/self/ns/pid", &status) == 0)
    pid_namespace_ = status.st_ino;
}

std::vector<uint32_t> SlotReader::slots_in(SlotState live, SlotState ended) const {
  std::vector<uint32_t> slots;
  for (uint32_t slot = 1; slot <= std::min(session_.last_slot.load(), shared::slot_count - 1);
       ++slot) {
    if (SlotState state = session_.slots[slot]; state == live || state == ended)
      slots.push_back(slot);
  }
  return slots;
}

void SlotReader::read_logs() {
  std::vector<uint32_t> slots = slots_in(SlotState::log, SlotState::ended_log);
  std::ranges::sort(slots, {}, [&](uint32_t slot) { return at<Log>(slot).serial; });
  for (uint32_t slot : slots) {
    Log& log = at<Log>(slot);
    auto open = logs_.find(log.serial);
    if (open == logs_.end()) {
      auto parent = logs_.find(log.parent);
      if (log.parent && parent == logs_.end())
        continue;  // it appeared during the scan
      auto image =
          std::make_shared<Image>(namer_, log, log.parent ? parent->second.image : nullptr);
      open = logs_.emplace(log.serial, OpenLog{slot, std::move(image)}).first;
    }
    open->second.image->read(log);
  }
}

bool SlotReader::is_gone(const OpenLog& open) const {
  const Log& log = at<Log>(open.slot);
  if (session_.slots[open.slot] == SlotState::ended_log)
    return true;
  if (log.pid <= 0 || log.pid_namespace != pid_namespace_)
    return log.exiting;
  return kill(log.pid, 0) != 0 && errno == ESRCH;
}

void SlotReader::harvest(uint32_t slot, bool is_last) {
  const Counts& counts = at<Counts>(slot);
  auto open = logs_.find(counts.log_serial);
  if (open == logs_.end())
    return;
  Image& image = *open->second.image;
  Log& log = at<Log>(open->second.slot);
  image.read(log);
  Reading reading = read_counts(counts, image.exit_count());
  image.read(log);  // a running thread's newest nodes may name newer traces
  Reading earlier = std::exchange(harvested_[slot], is_last ? Reading() : reading);
  reading = since(earlier, std::move(reading));
  simulating::Simulated events = simulation_.take(slot, log, image, reading, is_last);
  if (!paused_)
    harvester_.harvest(image, counts, reading, std::move(events));
}

void SlotReader::poll() {
  Clock::time_point now = Clock::now();
  std::vector<uint32_t> over;
  for (auto& [serial, open] : logs_) {
    bool is_foreign = at<Log>(open.slot).pid_namespace != pid_namespace_;
    if (!open.gone_since && is_gone(open))
      open.gone_since = now;
    if (open.gone_since && now - *open.gone_since > (is_foreign ? foreign_grace : grace))
      over.push_back(serial);
  }
  std::vector<uint32_t> threads = slots_in(SlotState::counts, SlotState::ended_counts);
  read_logs();
  for (uint32_t slot : threads) {
    uint32_t serial = at<Counts>(slot).log_serial;
    bool has_ended =
        session_.slots[slot] == SlotState::ended_counts || std::ranges::binary_search(over, serial);
    if (has_ended && logs_.contains(serial)) {
      harvest(slot, true);
      simulation_.free_tallies(at<Counts>(slot));
      free_slot(session_, slot);
    }
  }
  for (uint32_t serial : over) {
    free_slot(session_, logs_[serial].slot);
    logs_.erase(serial);
  }
}

void SlotReader::catch_up() {
  std::vector<uint32_t> threads = slots_in(SlotState::counts, SlotState::ended_counts);
  read_logs();
  for (uint32_t slot : threads)
    harvest(slot, false);
}

void SlotReader::set_paused(bool paused) {
  catch_up();
  paused_ = paused;
}

std::vector<SlotReader::RunningThread> SlotReader::running_threads() {
  std::vector<RunningThread> threads;
  for (uint32_t slot : slots_in(SlotState::counts, SlotState::counts)) {
    auto open = logs_.find(at<Counts>(slot).log_serial);
    if (open != logs_.end() && !open->second.gone_since)
      threads.push_back({*open->second.image, at<Counts>(slot)});
  }
  return threads;
}

void SlotReader::name_ahead() {
  std::vector<RunningThread> threads = running_threads();
  if (threads.empty())
    return;
  auto [image, counts] = threads[turn_++ % threads.size()];
  for (uint32_t number = 1; number < std::min(image.exit_count(), shared::max_exits); ++number) {
    if (image.exit(number).executed && counts.exits[number])
      image.locations(image.exit(number).trace, image.exit(number).executed);
  }
}

std::vector<std::string> SlotReader::finish() {
  std::vector<uint32_t> threads = slots_in(SlotState::counts, SlotState::ended_counts);
  read_logs();
  for (uint32_t slot : threads)
    harvest(slot, true);
  std::vector<std::string> running;
  for (const auto& [serial, open] : logs_) {
    if (!is_gone(open) && !at<Log>(open.slot).exiting)
      running.push_back(open.image->program());
  }
  return running;
}

LocationId SlotReader::locate(uint32_t slot, uint32_t trace) {
  read_logs();
  auto open = slot < shared::slot_count ? logs_.find(at<Log>(slot).serial) : logs_.end();
  return open == logs_.end() ? LocationId::none : open->second.image->start_of(trace);
}

}  // namespace strata::counting
