// Runs a block's threads as plain calls on one fiber. A thread that must wait keeps that fiber, and
// the next thread starts on another.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "../failure.h"
#include "accport/emulator.h"
#include "accport/submission.h"
#include "context.h"

namespace accport {

__thread emulator::Index threadIdx, blockIdx, blockDim, gridDim;

namespace emulator {

__thread bool is_reversed;
unsigned warp_size = 32;

namespace {

// Twice the most local memory that a GPU gives a thread.
constexpr long stack_bytes = 1 << 20, guard_bytes = 64 << 10;

struct Fiber {
  Context context;
  char* memory;
  Fiber* next;  // in the one list that it is on
};

struct List {
  Fiber *first, *last;

  void append(List more) {
    if (!more.first) return;
    (first ? last->next : first) = more.first;
    last = more.last;
  }
  void push(Fiber* fiber) {
    fiber->next = nullptr;
    append({fiber, fiber});
  }
  Fiber* pop() {
    Fiber* const fiber = first;
    if (fiber) first = fiber->next;
    return fiber;
  }
};

// What the threads at one barrier are waiting for.
struct Meeting {
  unsigned count, arrived;
  List waiting;
};

struct Exchange {
  const void* value;
  void* result;
  unsigned source;
};

class Scheduler {
 public:
  ~Scheduler() {
    for (int i = 0; i < made_; i++) munmap(fibers_[i].memory, guard_bytes + stack_bytes);
  }

  void run_block(const detail::Arguments& arguments) {
    arguments_ = arguments;
    threads_ = blockDim.x * blockDim.y * blockDim.z;
    started_ = finished_ = 0;
    current_ = &host_;
    yield();
    if (finished_ != threads_) {
      runtime::fail("%u of a block's %u threads wait at a barrier that the others never reach",
                    threads_ - finished_, threads_);
    }
  }

  // The last thread to arrive calls `on_arrival` for all of them.
  template <class Arrival>
  void meet(unsigned first, unsigned count, Arrival on_arrival) {
    if (count == 1) return on_arrival();
    Meeting& meeting = meeting_for(first, count);
    if (++meeting.arrived == count) {
      on_arrival();
      ready_.append(meeting.waiting);
      meeting = {};
      return;
    }
    const Index index = threadIdx;
    meeting.waiting.push(current_);
    yield();
    threadIdx = index;
  }

  Exchange exchanges[block_threads];

 private:
  // A thread can be the first of a team, of a warp and of the block.
  Meeting& meeting_for(unsigned first, unsigned count) {
    Meeting* free = nullptr;
    for (Meeting& meeting : meetings_[first]) {
      if (meeting.count == count) return meeting;
      if (meeting.count == 0) free = &meeting;
    }
    free->count = count;
    return *free;
  }

  // Threads that can go on come first, which keeps few fibers in use.
  void yield() {
    Fiber* next = ready_.pop();
    if (!next) next = started_ < threads_ ? idle_fiber() : &host_;
    Fiber* const self = current_;
    current_ = next;
    if (next != self) self->context.switch_to(next->context);
  }

  Fiber* idle_fiber() {
    if (Fiber* fiber = idle_) {
      idle_ = fiber->next;
      return fiber;
    }
    Fiber& fiber = fibers_[made_++];
    void* memory = mmap(nullptr, guard_bytes + stack_bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED) runtime::fail("out of memory for the stack of an emulated thread");
    mprotect(memory, guard_bytes, PROT_NONE);
    fiber.memory = static_cast<char*>(memory);
    // Staggered, so that the stacks' tops do not compete for the same cache lines.
    fiber.context.prepare(fiber.memory + guard_bytes, stack_bytes - made_ % 64 * 320, serve);
    return &fiber;
  }

  static void serve();

  void run_threads() {
    while (started_ < threads_) {
      const unsigned thread = backwards_ || is_reversed ? threads_ - ++started_ : started_++;
      const unsigned row = thread / blockDim.x;
      threadIdx = {thread % blockDim.x, row % blockDim.y, row / blockDim.y};
      arguments_.run(arguments_.addresses[0]);
      finished_++;
    }
    current_->next = idle_;
    idle_ = current_;
    yield();
  }

  const bool backwards_ =
      getenv("ACCPORT_CPU_ORDER") && strcmp(getenv("ACCPORT_CPU_ORDER"), "reverse") == 0;
  detail::Arguments arguments_;
  unsigned threads_, started_, finished_;
  Fiber host_, fibers_[block_threads];
  int made_ = 0;
  Fiber *current_, *idle_ = nullptr;
  List ready_ = {};
  Meeting meetings_[block_threads][3] = {};
};

__thread Scheduler* scheduler;

void Scheduler::serve() {
  for (;;) scheduler->run_threads();
}

void make_scheduler() {
  static const pthread_key_t key = [] {
    pthread_key_t made;
    pthread_key_create(&made, [](void*) {
      delete scheduler;
      scheduler = nullptr;
    });
    return made;
  }();
  pthread_setspecific(key, scheduler = new Scheduler);
}

void enter_grid(const detail::Geometry& geometry) {
  if (!scheduler) make_scheduler();
  gridDim = {geometry.grid[0], geometry.grid[1], geometry.grid[2]};
  blockDim = {geometry.block[0], geometry.block[1], geometry.block[2]};
}

void run_grid(const detail::Geometry& geometry, const detail::Arguments& arguments) {
  enter_grid(geometry);
  for (unsigned z = 0; z < gridDim.z; z++) {
    for (unsigned y = 0; y < gridDim.y; y++) {
      for (unsigned x = 0; x < gridDim.x; x++) {
        blockIdx = {x, y, z};
        scheduler->run_block(arguments);
      }
    }
  }
}

}  // namespace

void barrier(unsigned first, unsigned count) {
  scheduler->meet(first, count, [] {});
}

void shuffle(unsigned first, unsigned count, const void* value, void* result, unsigned long bytes,
             unsigned lane) {
  Exchange* const exchanges = scheduler->exchanges;
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  exchanges[thread] = {value, result, first + lane};
  scheduler->meet(first, count, [&] {
    for (const Exchange* each = exchanges + first; each != exchanges + first + count; each++) {
      memcpy(each->result, exchanges[each->source].value, bytes);
    }
  });
}

}  // namespace emulator

}  // namespace accport
