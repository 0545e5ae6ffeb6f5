#include "inject/translator/count/collection.h"

#include <linux/futex.h>
#include <sys/prctl.h>

#include <ctime>
#include <utility>

#include "inject/translator/regions.h"
#include "inject/translator/tool.h"

namespace strata::translator {
namespace count {
namespace {

using shared::Counts;
using shared::Question;

/// From Valgrind's callgrind.h.
enum class Request : uint64_t {
  dump = 0x4354'0000,
  zero,
  toggle_collect,
  dump_at,
  start_instrumentation,
  stop_instrumentation,
};

enum Answer : uint32_t { unknown, yes, no };
NumberMap answers;                    // by trace
NumberMap entry_answers;              // by `entry_key`
std::atomic<int> instrumenting = -1;  // -1 until the program says

/// False if the recorder has not changed the state after a long time, or has left.
bool wait_for_change(std::atomic<uint32_t>& state, uint32_t from) {
  constexpr timespec pause{.tv_nsec = 100'000'000};
  for (int attempt = 0; attempt < 600 && state == from && !session().closed; ++attempt)
    sys(SYS_futex, &state, FUTEX_WAIT, from, &pause);
  return state != from;
}

uint64_t entry_key(const Module& module, uint64_t file_address) {
  return uint64_t{module.number} << 40 ^ file_address;
}

/// The function, and its neighbours that have not been asked about.
void list_entries(Question& question, const Trace& function, const Module& module) {
  constexpr uint64_t reach = 64 << 10;
  question.entries[0] = function.address - module.bias;
  question.count = 1;
  uint64_t start = function.address & -reach;
  for (uint64_t address = start; address < start + reach; ++address) {
    if (module.code.contains(address) && module.is_function(address) &&
        question.count < question.entries.size() &&
        !entry_answers.find(entry_key(module, address - module.bias)))
      question.entries[question.count++] = address - module.bias;
  }
}

void ask_recorder(const Trace& function, const Module& module) {
  Question& question = session().question;
  for (uint32_t state = Question::idle;
       !question.state.compare_exchange_strong(state, Question::writing); state = Question::idle) {
    if (!wait_for_change(question.state, state))
      break;  // its owner was killed
  }
  question.log_slot = log_slot();
  question.trace = function.number;
  list_entries(question, function, module);
  question.state = Question::asked;
  sys(SYS_futex, &question.state, FUTEX_WAKE, INT32_MAX);
  if (!wait_for_change(question.state, Question::asked))
    session().closed = true;
  for (uint32_t i = 0; i < question.count && question.state == Question::answered; ++i)
    entry_answers.set(entry_key(module, question.entries[i]), question.named[i] ? yes : no);
  question.state = Question::idle;
  sys(SYS_futex, &question.state, FUTEX_WAKE, INT32_MAX);
}

bool wants_collection(const ToolThread& tool) {
  const shared::Settings& settings = session().settings;
  bool is_on = instrumenting < 0 ? settings.instrument_at_start : instrumenting > 0;
  return is_on && (settings.collect_at_start != (tool.toggled != tool.inside));
}

void open_counts(ToolThread& tool) {
  uint32_t slot = claim_slot();
  auto& counts = shared::slot_at<Counts>(session(), slot);
  tool.kept.begin(counts, session().settings.contexts);
  counts.log_slot = log_slot();
  counts.log_serial = current_log().serial;
  counts.pid = sys(SYS_getpid);
  counts.tid = sys(SYS_gettid);
  sys(SYS_prctl, PR_GET_NAME, counts.name.data());
  session().slots[slot] = shared::SlotState::counts;
  Locked locked(cache_lock);
  tool.slot = slot;
}

/// Takes the calls in progress out of the current counts.
void lift_calls(ToolThread& tool) {
  tool.moving.truncate(0);
  tool.current->list_calls(0, tool.moving);
  tool.current->pop_to(0);
}

/// Goes on with the lifted calls, in the counts that the thread's state demands.
void settle_calls(Thread& thread) {
  ToolThread& tool = *thread.tool;
  tool.current = wants_collection(tool) ? &tool.kept : &tool.ignored;
  if (tool.current == &tool.ignored && !tool.ignored.has_begun())
    tool.ignored.begin(*reserve_array<Counts>(1), 0);
  tool.simulator.move_to(tool.current->counts(), tool.current == &tool.kept);
  for (const Call& call : tool.moving)
    tool.current->push(call, 0);
  tool.current->counts().python = {};
}

Scratch& scratch_of(const ToolThread& tool) {
  return *reinterpret_cast<Scratch*>(tool.current->counts().engine.data());
}

/// Other threads notice at their next call or return.
void request_of_all(Request request) {
  Locked locked(cache_lock);
  for (Thread* thread = first_thread(); thread; thread = thread->next) {
    ToolThread* tool = thread->tool;
    if (!thread->in_use || !tool || !tool->slot)
      continue;
    Counts& counts = tool->kept.counts();
    if (request == Request::zero && !counts.dumped)
      counts.discarded = true;
    if (request == Request::dump && !counts.discarded)
      counts.dumped = true;
    if (request == Request::zero || request == Request::dump)
      tool->must_renew = true;
    counts.deadline = 0;
    if (tool->ignored.has_begun())
      tool->ignored.counts().deadline = 0;
  }
}

}  // namespace

bool is_toggle(const Trace& function) {
  if (!session().settings.has_toggles || session().closed)
    return false;
  const Module* module = module_at(function.address);
  uint64_t key = module ? entry_key(*module, function.address - module->bias) : 0;
  if (module && !entry_answers.find(key))
    ask_recorder(function, *module);
  bool is_named = entry_answers.find(key) == yes;
  answers.set(function.number, is_named ? yes : no);
  return is_named;
}

void update_collection(Thread& thread) {
  ToolThread& tool = *thread.tool;
  bool renews = tool.must_renew && tool.must_renew.exchange(false);
  if (!renews && wants_collection(tool) == (tool.current == &tool.kept))
    return;
  uint32_t old_slot = tool.slot;
  lift_calls(tool);
  if (renews)
    open_counts(tool);
  settle_calls(thread);
  use_scratch(thread, scratch_of(tool) = scratch());
  if (renews)
    session().slots[old_slot] = shared::SlotState::ended_counts;
}

void review_stack(Thread& thread) {
  ToolThread& tool = *thread.tool;
  if (!session().settings.has_toggles)
    return;
  tool.inside = false;
  for (uint32_t depth = tool.current->depth(); depth > 0 && !tool.inside; --depth)
    tool.inside = tool.current->frame(depth).return_address & toggles_collection;
  update_collection(thread);
}

void tend_if_due(Thread& thread) {
  const Counts& counts = thread.tool->current->counts();
  if (counts.total() < counts.deadline)
    return;
  thread.tool->current->tend();
  update_collection(thread);
}

void enter(Thread& thread, Call call) {
  bool toggles = false;
  if (session().settings.has_toggles && call.site) {
    uint32_t answer = answers.find(call.callee);
    toggles = answer == yes;
    if (!answer) {
      Locked locked(cache_lock);
      toggles = is_toggle(trace_numbered(call.callee));
    }
  }
  enter(thread, call, toggles, call.site != 0);
}

void enter(Thread& thread, Call call, bool toggles, uint64_t calls) {
  ToolThread& tool = *thread.tool;
  if (toggles) {
    call.return_address |= toggles_collection;
    tool.inside = true;
    update_collection(thread);
  }
  tool.current->push(call, calls);
}

}  // namespace count

namespace tool {

using count::Request;

uint64_t on_client_request(Thread& thread, uint64_t code, uint64_t fallback) {
  auto request = static_cast<Request>(code);
  if (request < Request::dump || request > Request::stop_instrumentation)
    return fallback;
  if (request == Request::start_instrumentation || request == Request::stop_instrumentation)
    count::instrumenting = request == Request::start_instrumentation;
  if (request == Request::toggle_collect)
    thread.tool->toggled = !thread.tool->toggled;
  else
    count::request_of_all(request == Request::dump_at ? Request::dump : request);
  count::update_collection(thread);
  return 0;
}

void on_rename(Thread& thread) {
  sys(SYS_prctl, PR_GET_NAME, thread.tool->kept.counts().name.data());
}

void prepare_child(Thread& parent, Thread& child, bool same_stack) {
  if (!child.tool)
    child.tool = reserve_array<ToolThread>(1);
  ToolThread& tool = *child.tool;
  tool.slot = 0;
  tool.moving.truncate(0);
  if (same_stack)
    parent.tool->current->list_calls(0, tool.moving);
  tool.toggled = same_stack && parent.tool->toggled;
  tool.inside = same_stack && parent.tool->inside;
  tool.python = same_stack ? parent.tool->python : python::ThreadState();
}

void start_thread(Thread& thread, const Trace& first) {
  if (!thread.tool)
    thread.tool = reserve_array<ToolThread>(1);
  ToolThread& tool = *thread.tool;
  tool.must_renew = false;
  tool.stacks.clear();
  tool.simulator.begin(thread.registers);
  if (tool.ignored.has_begun())
    tool.ignored.pop_to(0);
  if (tool.moving.size() == 0)
    tool.moving.push_back(
        {shared::unknown_site, first.number, thread.registers.rsp, count::no_continuation, 1});
  count::open_counts(tool);
  count::settle_calls(thread);
  use_scratch(thread, count::scratch_of(tool));
}

void end_thread(Thread& thread) {
  thread.tool->simulator.end();
  Locked locked(cache_lock);
  if (uint32_t slot = std::exchange(thread.tool->slot, 0))
    session().slots[slot] = shared::SlotState::ended_counts;
}

}  // namespace tool
}  // namespace strata::translator
