// Ordinary C++ that does little but allocate: a table of strings, vectors and lists, a few calls
// deep.
#include <cstdio>
#include <cstdlib>
#include <list>
#include <memory>
#include <string>
#include <vector>

namespace {

struct Order {
  std::string customer;
  std::vector<int> items;
  std::list<unsigned> events;
};

unsigned long long state = 1;
unsigned long long allocations = 0;

/// The work between allocations, which sets their rate.
unsigned next_random(int work) {
  for (int i = 0; i <= work; ++i)
    state = (state ^ state >> 29) * 6364136223846793005ULL + 1442695040888963407ULL;
  return state >> 33;
}

__attribute__((noinline)) std::unique_ptr<Order> make_order(int work) {
  auto order = std::make_unique<Order>();
  order->customer.assign(16 + next_random(work) % 48, 'c');
  order->items.resize(1 + next_random(work) % 32);
  order->events.push_back(next_random(work));
  order->events.push_back(next_random(work));
  allocations += 5;
  return order;
}

__attribute__((noinline)) size_t serve(std::vector<std::unique_ptr<Order>>& book, int depth,
                                       int work) {
  if (depth > 0) {
    size_t size = serve(book, depth - 1, work);
    asm volatile("" : "+r"(size));
    return size;
  }
  return (book[next_random(work) % book.size()] = make_order(work))->items.size();
}

}  // namespace

/// Arguments: the number of orders, and the work between allocations.
int main(int /*count*/, char** arguments) {
  std::vector<std::unique_ptr<Order>> book(10000);
  size_t items = 0;
  int work = static_cast<int>(std::strtol(arguments[2], nullptr, 10));
  for (long i = std::strtol(arguments[1], nullptr, 10); i > 0; --i)
    items += serve(book, 6 + i / 64 % 4, work);
  std::printf("%llu %zu\n", allocations, items);
}
