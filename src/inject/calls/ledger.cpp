#include "inject/calls/ledger.h"

namespace strata::calls {

uint32_t& Ledger::cell_of(const void* callee, uint32_t caller) const {
  uint64_t key = reinterpret_cast<uint64_t>(callee) + (uint64_t{caller} << 24);
  for (uint64_t i = key * 0x9e3779b97f4a7c15 >> 36;; ++i) {
    uint32_t& cell = index_[i & (index_.size() - 1)];
    if (!cell || (accounts_[cell - 1].callee == callee && accounts_[cell - 1].caller == caller))
      return cell;
  }
}

bool Ledger::grow_index() {
  size_t size = index_.empty() ? 256 : 4 * index_.size();
  auto* cells = static_cast<uint32_t*>(calloc(size, sizeof(uint32_t)));
  if (!cells)
    return false;
  free(index_.data());
  index_ = {cells, size};
  for (uint32_t i = 0; i < accounts_.size(); ++i)
    cell_of(accounts_[i].callee, accounts_[i].caller) = i + 1;
  return true;
}

/// Returns its position plus one, or 0.
uint32_t Ledger::add_account(const void* callee, uint32_t caller) {
  uint32_t overall = caller == any_caller ? accounts_.size() + 1 : cell_of(callee, any_caller);
  if (!overall)
    overall = add_account(callee, any_caller);
  if (!overall || !accounts_.make_room() ||
      (2 * size_t{accounts_.size()} >= index_.size() && !grow_index()))
    return 0;
  accounts_.push({callee, caller, overall - 1});
  return cell_of(callee, caller) = accounts_.size();
}

Account* Ledger::enter(const void* callee, double now, bool keeps_caller) {
  if ((index_.empty() && !grow_index()) || !stack_.make_room())
    return nullptr;
  uint32_t caller = keeps_caller && stack_.size() ? stack_[stack_.size() - 1].overall : no_caller;
  uint32_t known = cell_of(callee, caller);
  if (!known)
    known = add_account(callee, caller);
  if (!known)
    return nullptr;
  Account& account = accounts_[known - 1];
  ++account.running;
  ++accounts_[account.overall].running;
  stack_.push({known - 1, account.overall, now, 0});
  return &accounts_[account.overall];
}

void Ledger::leave(double now, const void* callee) {
  if (stack_.size() == 0 ||
      (callee && accounts_[stack_[stack_.size() - 1].account].callee != callee))
    return;
  const Call& call = stack_.pop();
  double time = now - call.began;
  for (Account* account : {&accounts_[call.account], &accounts_[call.overall]}) {
    bool is_nested = --account->running > 0;
    ++account->calls;
    account->nested_calls += is_nested;
    account->own_time += time - call.inner_time;
    account->total_time += is_nested ? 0 : time;
  }
  if (stack_.size())
    stack_[stack_.size() - 1].inner_time += time;
}

void Ledger::leave_all(double now) {
  while (stack_.size())
    leave(now);
}

void Ledger::release() {
  free(accounts_.all().data());
  free(stack_.all().data());
  free(index_.data());
  *this = {};
}

}  // namespace strata::calls
