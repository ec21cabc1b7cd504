// Runs the blocks of wide teams, which wait for each other. Each has a host thread, and so its own
// shared memory, but they take turns in a fixed order.
#include <semaphore.h>

#include <mutex>
#include <vector>

#include "../workers.h"

namespace accport::emulator {

namespace {

struct Turn {
  const detail::Geometry* geometry;
  const detail::Arguments* arguments;
  Index block;
  bool is_reversed, has_ended;
  const Stop* stop;
  pthread_t thread;
  sem_t begins, ends;
};

__thread Turn* own_turn;

void* run_block_in_turns(void* context) {
  Turn& turn = *(own_turn = static_cast<Turn*>(context));
  runtime::wait_on(turn.begins);
  is_reversed = turn.is_reversed;
  enter_grid(*turn.geometry);
  blockIdx = turn.block;
  scheduler->run_block(*turn.arguments);
  turn.has_ended = true;
  sem_post(&turn.ends);
  return nullptr;
}

void run_in_turns(const detail::Geometry& geometry, const detail::Arguments& arguments) {
  // The emulated devices share one place to meet.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  for (unsigned team = 0; team < geometry.grid[0]; team++) {
    std::vector<Turn> turns(geometry.grid[1]);
    unsigned running = 0;
    for (Turn& turn : turns) {
      turn = {&geometry, &arguments, {team, running++, 0}, is_reversed, false, nullptr, {}, {}, {}};
      sem_init(&turn.begins, 0, 0);
      sem_init(&turn.ends, 0, 0);
      if (pthread_create(&turn.thread, nullptr, run_block_in_turns, &turn) != 0) {
        runtime::fail("cannot start a thread for an emulated block");
      }
    }
    for (unsigned next = 0; running; next = (next + 1) % turns.size()) {
      Turn& turn = turns[next];
      if (turn.has_ended) continue;
      sem_post(&turn.begins);
      runtime::wait_on(turn.ends);
      if (turn.stop) stop_program(*turn.stop);
      running -= turn.has_ended;
    }
    for (Turn& turn : turns) pthread_join(turn.thread, nullptr);
  }
}

// The thread that launched the kernel holds the device, so it must be the one that exits.
void hand_over_if_taking_turns(const Stop& stop) {
  if (!own_turn) return;
  own_turn->stop = &stop;
  let_other_blocks_run();
}

}  // namespace

void let_other_blocks_run() {
  sem_post(&own_turn->ends);
  runtime::wait_on(own_turn->begins);
}

}  // namespace accport::emulator
