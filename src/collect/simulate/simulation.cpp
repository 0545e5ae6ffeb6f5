#include "collect/simulate/simulation.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <mutex>
#include <thread>

#include "collect/count/free_slot.h"
#include "collect/simulate/replay.h"
#include "wire/count_log.h"

namespace strata::simulating {
namespace {

namespace shared = wire::count;
using shared::SlotState;
using shared::Stream;

constexpr shared::StreamPlace no_place{};

void wake(std::atomic<uint32_t>& word) { syscall(SYS_futex, &word, FUTEX_WAKE, 1); }

/// Tells the program that somebody reads its streams, until this ends or the process dies.
class Listening {
 public:
  explicit Listening(shared::Simulating& simulating)
      : mutex_(reinterpret_cast<pthread_mutex_t*>(&simulating.listener)) {
    static_assert(sizeof(pthread_mutex_t) <= sizeof simulating.listener);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(mutex_, &attributes);
    pthread_mutex_lock(mutex_);
  }
  Listening(const Listening&) = delete;
  ~Listening() { pthread_mutex_unlock(mutex_); }

 private:
  pthread_mutex_t* mutex_;
};

/// Reads one stream.
class StreamReader {
 public:
  StreamReader(Stream& stream, Program& program)
      : stream_(stream), serial_(stream.log_serial), replayer_(program) {}

  uint32_t serial() const { return serial_; }
  bool is_damaged() const { return is_damaged_; }
  uint32_t waiting_chunks() const {
    return std::min(stream_.sealed - consumed_, Stream::chunk_count);
  }
  uint64_t ticket() const { return stream_.tickets[consumed_ % Stream::chunk_count]; }

  void read_chunk() {
    read_up_to(stream_.sizes[consumed_ % Stream::chunk_count]);
    words_read_ = 0;
    stream_.consumed = ++consumed_;
    if (stream_.sealed - consumed_ <= Stream::chunk_count / 2 && stream_.is_waiting.exchange(false))
      wake(stream_.consumed);
  }

  /// Reads all that has been written. The thread may be at `place`.
  void catch_up(const shared::StreamPlace& place) {
    uint64_t settled = stream_.settled;
    for (uint32_t left = waiting_chunks(); left; --left)
      read_chunk();
    if (settled >> 32 == consumed_)
      read_up_to(settled & UINT32_MAX);
    auto cursor = reinterpret_cast<uint64_t>(__atomic_load_n(&place.cursor, __ATOMIC_ACQUIRE));
    uint64_t word = (cursor - stream_.first_word) / sizeof(uint64_t);
    if (cursor && word / Stream::chunk_room == consumed_ % Stream::chunk_count)
      read_up_to(word % Stream::chunk_room);
  }

 private:
  void read_up_to(uint32_t words) {
    const auto& chunk = stream_.chunks[consumed_ % Stream::chunk_count];
    if (words > words_read_ && words < chunk.size()) {
      is_damaged_ |= !replayer_.replay({&chunk[words_read_], &chunk[words]});
      words_read_ = words;
    }
  }

  Stream& stream_;
  uint32_t serial_;
  Replayer replayer_;
  uint32_t consumed_ = 0;
  uint32_t words_read_ = 0;
  bool is_damaged_ = false;
};

}  // namespace

class Simulation::Follower {
 public:
  Follower(shared::Session& session, const SimulationPlan& plan)
      : session_(session), plan_(plan), listening_(session.simulating) {}

  ~Follower() {
    thread_.request_stop();
    session_.simulating.is_asleep = 0;
    wake(session_.simulating.is_asleep);
  }

  void start() {
    thread_ = std::jthread([this](const std::stop_token& token) { follow(token); });
  }

  Simulated take(uint32_t slot, bool is_last) {
    const auto& counts = shared::slot_at<shared::Counts>(session_, slot);
    uint32_t serial = counts.log_serial;
    std::unique_lock lock = interrupt();
    find_streams();
    read_waiting_chunks();
    for (auto& [stream_slot, reader] : readers_) {
      if (reader.serial() == serial)
        reader.catch_up(stream_slot == counts.stream.slot ? counts.stream : no_place);
    }
    auto program = programs_.find(serial);
    if (program == programs_.end())
      return {};
    Simulated taken = program->second.tallies[slot].take(program->second.table);
    if (is_last)
      program->second.tallies.erase(slot);
    return taken;
  }

  void forget(uint32_t serial) {
    std::unique_lock lock = interrupt();
    find_streams();
    for (auto reader = readers_.begin(); reader != readers_.end();)
      reader = reader->second.serial() == serial ? close(reader) : std::next(reader);
    programs_.erase(serial);
  }

  void add_notes(ProfileBuilder& builder) {
    std::unique_lock lock = interrupt();
    if (is_damaged_ || std::ranges::any_of(readers_, [](auto& r) { return r.second.is_damaged(); }))
      builder.note("count-damaged",
                   "The program wrote over what was to be simulated, so misses "
                   "and mispredictions are incomplete");
    if (plan_.caches.is_guessed)
      builder.note("cache-guessed",
                   "The kernel does not describe all of this machine's caches, so "
                   "usual ones were simulated; --I1, --D1 and --LL set them");
  }

 private:
  using Readers = std::map<uint32_t, StreamReader>;  // by slot

  /// A mutex alone is not fair, and the thread would keep it.
  std::unique_lock<std::mutex> interrupt() {
    std::lock_guard next(turn_);
    return std::unique_lock(mutex_);
  }

  void follow(const std::stop_token& token) {
    constexpr timespec pause{.tv_nsec = 20'000'000};
    std::atomic<uint32_t>& is_asleep = session_.simulating.is_asleep;
    while (!token.stop_requested()) {
      if (take_turn())
        continue;
      is_asleep = 1;
      if (!take_turn() && !token.stop_requested())
        syscall(SYS_futex, &is_asleep, FUTEX_WAIT, 1, &pause);
      is_asleep = 0;
    }
  }

  /// False if there was nothing to do.
  bool take_turn() {
    std::unique_lock lock = interrupt();
    find_streams();
    return read_oldest_chunk();
  }

  bool read_oldest_chunk() {
    StreamReader* oldest = nullptr;
    for (auto& [slot, reader] : readers_) {
      if (reader.waiting_chunks() && (!oldest || reader.ticket() < oldest->ticket()))
        oldest = &reader;
    }
    if (oldest)
      oldest->read_chunk();
    return oldest;
  }

  void read_waiting_chunks() {
    size_t left = 0;
    for (const auto& [slot, reader] : readers_)
      left += reader.waiting_chunks();
    for (; left; --left)
      read_oldest_chunk();
  }

  /// Opens the new ones, and finishes those that have ended.
  void find_streams() {
    uint32_t changes = session_.simulating.changes;
    if (std::exchange(changes_seen_, changes) == changes)
      return;
    std::vector<uint32_t> ended;
    for (uint32_t slot = std::min(session_.last_slot.load(), shared::slot_count - 1); slot;
         --slot) {
      SlotState state = session_.slots[slot];
      if (state != SlotState::stream && state != SlotState::ended_stream)
        continue;
      auto& stream = shared::slot_at<Stream>(session_, slot);
      const auto& log =
          shared::slot_at<shared::Log>(session_, stream.log_slot % shared::slot_count);
      Program& program =
          programs_.try_emplace(stream.log_serial, plan_.caches, log.plans).first->second;
      readers_.try_emplace(slot, stream, program);
      if (state == SlotState::ended_stream)
        ended.push_back(slot);
    }
    if (!ended.empty())
      read_waiting_chunks();
    for (uint32_t slot : ended) {
      readers_.at(slot).catch_up(no_place);
      close(readers_.find(slot));
    }
  }

  Readers::iterator close(Readers::iterator reader) {
    is_damaged_ |= reader->second.is_damaged();
    counting::free_slot(session_, reader->first);
    return readers_.erase(reader);
  }

  shared::Session& session_;
  const SimulationPlan plan_;
  Listening listening_;
  std::mutex turn_;
  std::mutex mutex_;
  std::map<uint32_t, Program> programs_;  // by serial
  Readers readers_;
  uint32_t changes_seen_ = 0;
  bool is_damaged_ = false;
  std::jthread thread_;
};

Simulation::Simulation(shared::Session& session, const SimulationPlan& plan) {
  if (!plan.cache && !plan.branches)
    return;
  session.simulating.cache = plan.cache;
  session.simulating.branches = plan.branches;
  session.simulating.fetch_line_size = plan.caches.instructions.line_size;
  follower_ = std::make_unique<Follower>(session, plan);
}

Simulation::~Simulation() = default;

void Simulation::start() {
  if (follower_)
    follower_->start();
}

Simulated Simulation::take(uint32_t slot, bool is_last) {
  return follower_ ? follower_->take(slot, is_last) : Simulated();
}

void Simulation::forget(uint32_t serial) {
  if (follower_)
    follower_->forget(serial);
}

void Simulation::add_notes(ProfileBuilder& builder) const {
  if (follower_)
    follower_->add_notes(builder);
}

}  // namespace strata::simulating
