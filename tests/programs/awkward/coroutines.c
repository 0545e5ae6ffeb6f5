/* Two ucontext coroutines on heap stacks, switched in the middle of a call.
 * The producer does 50% of the work, the consumer 30%, the scheduler 20%. */
#include "common.h"

#include <ucontext.h>

enum { ITEMS = 250, STACK_BYTES = 64 * 1024 };
static ucontext_t scheduler, producer, consumer;
static uint64_t item = 1, unit;

KEEP void yield_from(ucontext_t* self) { CHECK(swapcontext(self, &scheduler) == 0); }
KEEP void produce_item(void) { item = spin(5 * unit, item); }
KEEP void consume_item(void) { item = spin(3 * unit, item + 1); }
KEEP void bookkeeping(void) { item = spin(2 * unit, item + 2); }

KEEP void producer_body(void) {
  for (int i = 0; i < ITEMS; i++) {
    produce_item();
    yield_from(&producer);
  }
}

KEEP void consumer_body(void) {
  for (int i = 0; i < ITEMS; i++) {
    consume_item();
    yield_from(&consumer);
  }
}

KEEP void create(ucontext_t* context, void (*body)(void)) {
  CHECK(getcontext(context) == 0);
  context->uc_stack = (stack_t){.ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES};
  CHECK(context->uc_stack.ss_sp);
  context->uc_link = &scheduler;
  makecontext(context, body, 0);
}

int main(void) {
  create(&producer, producer_body);
  create(&consumer, consumer_body);
  for (int i = 0; i <= ITEMS; i++) {   /* the extra turn lets both bodies return */
    unit = MS / 50 * (1 + i * 7 % 19); /* uneven turns keep no beat with a sampler */
    CHECK(swapcontext(&scheduler, &producer) == 0);
    CHECK(swapcontext(&scheduler, &consumer) == 0);
    bookkeeping();
  }
  free(producer.uc_stack.ss_sp);
  free(consumer.uc_stack.ss_sp);
  print_checksum(item);
}
