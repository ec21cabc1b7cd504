// What a launcher asks for, and what the runtime makes of it.
#pragma once

namespace accport {

// The most threads in any block.
constexpr int block_threads = 256;

// A trip count that is not known.
constexpr long many = 1L << 40;

// The order in which blocks take their points. A kernel that starts where the last one ended finds
// that one's data still in the cache; one that starts with its longest points ends sooner. One with
// a reduction has few blocks, each of which goes forward in several rounds.
enum class Sweep { forward, backward, in_rounds };

// The length of each of `rows` loops that share these elements.
constexpr long average_trips(long elements, long rows) {
  return elements >= many || rows < 1 ? many : elements / rows;
}

namespace detail {

struct Checks;
struct Mailbox;

// What device code needs from the runtime. Each kernel file has its own copy on each device.
struct Services {
  Mailbox* mailbox;
  unsigned* locks;
  Checks* checks;  // only in a verifying build
};

// Where device code leaves word for the host. Lives in mapped host memory.
struct Mailbox {
  int printed, stopped, status, is_failure;
  char message[256], name[128], site[256];
};

// The first word of Services::locks says that a thread is stopping the program.
constexpr unsigned lock_count = 1024;

// The most blocks in a launch whose teams span several.
constexpr long most_meeting_blocks = 2048;

// What a launch may ask for, beside what the kernel declares.
constexpr long most_shared_bytes = 44 << 10;
// Less, since prefetching and reductions declare some too.
constexpr long most_tally_bytes = 32 << 10;

// What the arguments of a launch need.
struct Needs {
  long thread_bytes = 0, team_bytes = 0, array_reduction_bytes = 0, tally_bytes = 0;
  int reductions = 0;
  bool is_multicore = false, asks_for_cache = false, stores = false;
};

struct Geometry {
  unsigned grid[3], block[3];
  bool is_multicore = false;
  // Each team is a column of blocks, so all must run at the same time.
  bool has_wide_teams = false;
  // A second kernel adds up the blocks' totals.
  bool defers_totals = false;
  // What a block has in shared memory.
  unsigned team_bytes = 0, tally_bytes = 0;

  unsigned shared_bytes() const { return team_bytes + tally_bytes; }
  long blocks() const { return long(grid[0]) * grid[1] * grid[2]; }
  long threads() const { return blocks() * block[0] * block[1] * block[2]; }
  long teams() const { return long(grid[0]) * block[1]; }
};

// How the blocks of a kernel find out which is last, and how that one tells the host.
struct Completion {
  unsigned* counter;  // null if a second kernel follows
  volatile unsigned long* flag;
  unsigned long ticket;
};

}  // namespace detail

// The iterations of a kernel. Made by one_thread(), grid() or teams().
struct Launch {
  enum class Kind { grid, teams };

  Kind kind;
  long trips[3];
  const detail::Services* services;
  bool exact_block = false, outer_is_contiguous = false, shares_operands = false;
  bool may_span_blocks = true;
  long exact_teams = 0, wanted_gangs = 0, widest_row = 128;
  long wanted_threads[3] = {0, 1, 1};
  long points[2] = {1, 1};
  unsigned shared_bytes = 0;  // for each block of a grid

  // Threads share operands along both x and y.
  Launch& with_reuse() {
    widest_row = 32;
    return *this;
  }

  // Some array is stride-1 along y, as in a transpose. Short rows waste sectors unless aligned.
  Launch& crosswise() {
    if (trips[0] % 8 == 0 || trips[0] < block_threads) widest_row = 16;
    return *this;
  }

  // The outer loop is the stride-1 one, so teams of one thread are best if there are enough.
  Launch& prefer_outer() {
    outer_is_contiguous = true;
    return *this;
  }

  // All teams read the same elements in their loops, so wider ones cost only their sums.
  Launch& with_common_operands() {
    shares_operands = true;
    return *this;
  }

  // Otherwise each team has several blocks if there are few teams and their loops are long.
  Launch& one_block_each() {
    may_span_blocks = false;
    return *this;
  }

  // The program can tell how many teams there are.
  Launch& exactly(long gangs) {
    exact_teams = gangs < 1 ? 1 : gangs;
    return *this;
  }

  // Sizes as the source wrote them; clamped to what the device allows.
  Launch& gangs(long count) {
    wanted_gangs = count < 1 ? 1 : count;
    return *this;
  }
  Launch& threads(long x, long y = 1, long z = 1) {
    wanted_threads[0] = x < 1 ? 1 : x;
    wanted_threads[1] = y < 1 ? 1 : y;
    wanted_threads[2] = z < 1 ? 1 : z;
    return *this;
  }

  // The kernel is written for blocks of exactly this shape.
  Launch& tile(long x, long y) {
    exact_block = true;
    return threads(x, y);
  }

  // Gives each thread about this many iterations along x and y.
  Launch& per_thread(long x, long y = 1) {
    points[0] = x;
    points[1] = y;
    return *this;
  }
};

}  // namespace accport
