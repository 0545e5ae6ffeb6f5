#include "collect/count/count.h"

#include <Zydis/Zydis.h>
#include <dlfcn.h>
#include <sys/personality.h>
#include <sys/shm.h>

#include <cerrno>
#include <chrono>
#include <cstring>

#include "collect/count/slot_reader.h"
#include "collect/count/steering.h"
#include "collect/count/toggles.h"

namespace strata {
namespace {

namespace shared = wire::count;
using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

/// Rows are written out beyond this many, so that a long build needs no more memory than a short
/// one.
constexpr size_t most_rows_held = 2'000'000;

struct SharedSession {
  int id;
  shared::Session* session;
};

template <size_t size>
void set_text(std::array<char, size>& field, std::string_view text) {
  text.copy(field.data(), size - 1);
}

/// The segment is marked for removal at once, so it goes with its last user, however that ends.
Result<SharedSession> create_session(const CountingPlan& plan, const std::string& translator) {
  int id = shmget(IPC_PRIVATE, shared::slot_size * shared::slot_count, SHM_NORESERVE | 0600);
  void* start = id < 0 ? nullptr : shmat(id, nullptr, 0);
  int code = errno;
  shmctl(id, IPC_RMID, nullptr);
  if (id < 0 || reinterpret_cast<intptr_t>(start) == -1) {
    return fail(
        "cannot reserve shared memory for the counts: {}; they take 8 TiB of address space, "
        "so lift `ulimit -v`, kernel.shmmax or strict overcommit",
        system_message(code));
  }
  Dl_info decoder{};
  if (!dladdr(reinterpret_cast<void*>(&ZydisGetVersion), &decoder))
    return fail("cannot find the Zydis library");
  auto* session = static_cast<shared::Session*>(start);
  session->settings = {.contexts = plan.contexts,
                       .jumps = plan.jumps,
                       .python = plan.python,
                       .has_toggles = !plan.toggles.empty(),
                       .collect_at_start = plan.collect_at_start,
                       .instrument_at_start = plan.instrument_at_start};
  set_text(session->translator_path, translator);
  set_text(session->decoder_path, decoder.dli_fname);
  return SharedSession{id, session};
}

/// Addresses are not randomised: they steer hash tables and aligned loops, and so the counts.
Launched<Child> start(const std::string& translator, int session, const std::string& program,
                      const std::vector<std::string>& command) {
  std::vector<std::string> environment = current_environment();
  environment.push_back(fmt::format("{0}{1:0{3}}{2:0{3}}{2:0{3}}{4}", shared::launch_variable,
                                    session, 0, shared::field_width, program));
  int old = personality(0xffff'ffff);
  personality(old | ADDR_NO_RANDOMIZE);
  Launched<Child> child = Child::start(translator, command, environment);
  personality(old);
  return child;
}

/// Returns the first message of a process that was stopped, if any.
std::string note_messages(const shared::Session& session, ProfileBuilder& builder) {
  std::string fatal;
  for (const shared::Message& message : session.messages) {
    if (!message.complete)
      continue;
    std::string text(message.text.data(), strnlen(message.text.data(), message.text.size()));
    builder.note(message.fatal ? "count-stopped" : "count-incomplete",
                 message.fatal ? "strata " + text : text);
    if (message.fatal && fatal.empty())
      fatal = text;
  }
  if (session.message_count > session.messages.size())
    builder.note("count-incomplete", "More programs went uncounted than are listed here");
  return fatal;
}

void note_folding(const counting::Harvester& harvester, ProfileBuilder& builder) {
  double percent = 100.0 / std::max<uint64_t>(harvester.instructions(), 1);
  if (percent * harvester.folded() < 1)
    return;
  builder.note(
      "count-folded",
      fmt::format("Trees and flame graphs end in [folded] for {:.0f}% of the instructions, "
                  "at most {:.2g}% in one place; --contexts shows more. Counts by "
                  "function, line and call are exact",
                  percent * harvester.folded(), percent * harvester.largest_fold()));
}

int64_t nanoseconds(auto duration) { return std::chrono::nanoseconds(duration).count(); }

}  // namespace

Result<Launched<int>> count_program(const std::string& program,
                                    const std::vector<std::string>& command,
                                    const CountingPlan& plan, ProfileWriter& writer) {
  std::string translator = TRY(helper_path("strata-translator"));
  auto [id, session] = TRY(create_session(plan, translator));
  counting::Toggles toggles(plan.toggles);
  TRY(toggles.publish(session->patterns));
  Profile profile{
      .run = {.tool = "count",
              .command = command,
              .method = "counted exactly" + plan.simulation.method(),
              .started = nanoseconds(std::chrono::system_clock::now().time_since_epoch())}};
  simulating::Simulation simulation(*session, plan.simulation);
  Clock::time_point began = Clock::now();
  Launched<Child> child = start(translator, id, program, command);
  if (!child)
    return Launched<int>(tl::unexpected(child.error()));

  simulation.start();
  ProfileBuilder builder(profile);
  counting::CodeNamer namer(builder);
  counting::Harvester harvester(namer, plan.jumps, plan.simulation);
  counting::SlotReader slots(*session, namer, harvester, simulation);
  counting::Steering steering(builder, writer, slots, harvester);
  Result<> written;
  std::optional<int> status;
  for (Clock::time_point next_naming = began; !status;) {
    int pause = Clock::now() - began < milliseconds(200) ? 2 : 10;
    if (!plan.toggles.empty())
      toggles.serve(session->question, slots, namer, milliseconds(std::exchange(pause, 0)));
    status = child->wait(pause);
    if (status)
      break;
    profile.run.duration = nanoseconds(Clock::now() - began);
    slots.poll();
    steering.serve();
    if (Clock::now() >= next_naming) {
      slots.name_ahead();
      next_naming = Clock::now() + (Clock::now() - began) / 32;
    }
    if (written && profile.sites.size() + profile.samples.size() > most_rows_held)
      written = writer.append(profile);
  }
  profile.run.duration = nanoseconds(Clock::now() - began);
  if (int code = session->launch_error) {
    return Launched<int>(
        tl::unexpected(LaunchError{fmt::format("cannot run {}: {}", program, system_message(code)),
                                   code == ENOENT ? 127 : 126}));
  }

  for (const std::string& name : slots.finish())
    builder.note("count-incomplete", fmt::format("{} was still running when the command ended; its "
                                                 "counts stop there",
                                                 name));
  session->closed = true;
  namer.finish();
  std::string fatal = note_messages(*session, builder);
  note_folding(harvester, builder);
  simulation.add_notes(builder);
  toggles.add_notes(session->patterns, builder);
  TRY(std::move(written));
  TRY(writer.finish(profile));
  if (!fatal.empty())
    return fail("{}", fatal);
  return Launched<int>(*status);
}

}  // namespace strata
