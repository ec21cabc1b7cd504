#include "geometry.h"

#include <algorithm>

#include "failure.h"
#include "settings.h"

namespace accport::runtime {

namespace {

constexpr long unlimited = 1L << 60;

long divide_up(long value, long unit) { return (value - 1) / unit + 1; }

long power_of_two_below(long value) { return 1L << (63 - __builtin_clzl(std::max(value, 1L))); }

long power_of_two_above(long value) { return power_of_two_below(2 * value - 1); }

struct Sizes {
  long block[3] = {1, 1, 1}, grid[3] = {1, 1, 1};

  long threads_in_block() const { return block[0] * block[1] * block[2]; }
};

// The most threads that suit the device and the launch's private storage.
long affordable_threads(const Device& device, const detail::Needs& needs) {
  if (device.limits.prefers_one_thread) return 1;
  const long bytes = needs.thread_bytes + needs.array_reduction_bytes;
  if (bytes == 0) return unlimited;
  long threads = device.scratch_budget() / bytes;
  // Every copy of a reduced array is filled and summed, so more of them soon cost more than they
  // gain.
  if (needs.array_reduction_bytes) {
    threads = std::min(threads, std::max((32L << 20) / needs.array_reduction_bytes, 8192L));
  }
  return std::max(threads, 1L);
}

// The widest rows, up to `widest`, that leave few lanes idle at the end of the loop.
long row_width(long trips, long widest, long warp) {
  if (trips <= widest) return trips;
  long width = widest;
  while (width > warp && divide_up(trips, width) * width - trips > trips / 16) width /= 2;
  return width;
}

void shape_block(Sizes& sizes, const long (&trips)[3], long threads, long widest, long warp) {
  long* block = sizes.block;
  block[0] = row_width(trips[0], std::min(widest, threads), warp);
  block[1] = std::min(trips[1], threads / block[0]);
  block[2] = std::min({trips[2], threads / (block[0] * block[1]), 64L});
  while (block[0] < trips[0] && 2 * sizes.threads_in_block() <= threads) block[0] *= 2;
  block[0] = std::min(block[0], trips[0]);
}

Sizes size_grid(const backend::Limits& limits, const Launch& launch, const detail::Needs& needs,
                long most_threads) {
  long trips[3];
  double points = 1;
  for (int axis = 0; axis < 3; axis++) {
    const long each = axis < 2 ? std::max(launch.points[axis], 1L) : 1;
    trips[axis] = divide_up(std::clamp(launch.trips[axis], 1L, many), each);
    points *= trips[axis];
  }
  Sizes sizes;
  long threads = launch.exact_block ? block_threads : std::min<long>(block_threads, most_threads);
  if (launch.wanted_threads[0]) {
    for (int axis = 0; axis < 3; axis++) {
      sizes.block[axis] = std::min({launch.wanted_threads[axis], threads, axis < 2 ? threads : 64});
      threads /= sizes.block[axis];
    }
  } else {
    // Small loops spread over more processors, unless one block can finish a reduction alone.
    const bool one_block = needs.reductions && points <= threads;
    while (!one_block && threads > 64 && points < double(threads) * limits.processors) threads /= 2;
    shape_block(sizes, trips, threads, launch.widest_row, limits.warp_size);
  }
  for (int axis = 0; axis < 3; axis++) {
    sizes.grid[axis] = std::min(divide_up(trips[axis], sizes.block[axis]), limits.blocks[axis]);
  }
  return sizes;
}

long team_width(const backend::Limits& limits, const Launch& launch, long outer, long inner) {
  if (launch.wanted_threads[0]) {
    return power_of_two_below(std::min<long>(launch.wanted_threads[0], block_threads));
  }
  const long capacity = limits.processors * limits.threads_per_processor;
  // Narrow teams leave room in each warp for adjacent outer iterations.
  if (launch.outer_is_contiguous) {
    // Many rounds of teams hide the latency of arithmetic, and leave few threads idle at the end.
    const long filling = power_of_two_below(std::min(16 * capacity / outer, inner / 32));
    const long least =
        launch.shares_operands && inner < many ? std::min(filling, limits.warp_size) : 1;
    if (outer * least >= capacity / 8) return least;
    inner = std::min(inner, power_of_two_below(capacity / 4 / outer));
  }
  if (inner >= many) return outer * limits.warp_size >= capacity ? limits.warp_size : 128;
  long width = power_of_two_above(std::min<long>(inner, block_threads));
  // Once the teams fill the device, narrower ones waste fewer lanes and need cheaper barriers.
  while (width > 1 && outer * (width / 2) >= capacity && inner < 4 * width) width /= 2;
  while (width > limits.warp_size && outer * (width / 2) >= capacity && inner < 8 * width)
    width /= 2;
  return width;
}

Sizes size_teams(const backend::Limits& limits, const Launch& launch, long most_threads,
                 long most_teams) {
  const long exact = launch.exact_teams;
  const long outer = exact ? exact : std::clamp(launch.trips[0], 1L, many);
  const long inner = std::clamp(launch.trips[1], 1L, many);
  const long width = std::min(team_width(limits, launch, outer, inner),
                              power_of_two_below(most_threads / std::max(exact, 1L)));
  long per_block = width > limits.warp_size ? 1 : 128 / width;
  while (per_block > 1 &&
         (per_block > std::min({outer, most_threads / width, most_teams}) || exact % per_block ||
          (per_block * width > limits.warp_size && outer < per_block * limits.processors))) {
    per_block /= 2;
  }
  if (exact / per_block > (1L << 31) / block_threads) fail("%ld gangs are too many", exact);
  const long blocks = divide_up(outer, per_block);
  return {{width, per_block, 1}, {exact ? blocks : std::min(blocks, limits.blocks[0]), 1, 1}};
}

// How many blocks each team should have, if one each would leave most of the device idle.
long blocks_per_team(Device& device, const void* kernel, const Launch& launch, const Sizes& sizes,
                     long most_threads) {
  // A thread takes about as long over these as blocks take to meet.
  constexpr long least_trips = 16;
  const long teams = launch.trips[0], worthwhile = launch.trips[1] / (least_trips * block_threads);
  if (!launch.may_span_blocks || !device.limits.has_wide_teams || sizes.block[0] != block_threads ||
      teams != sizes.grid[0] || launch.trips[1] >= many || worthwhile < 2) {
    return 1;
  }
  const long blocks = std::min({device.resident_blocks(kernel, block_threads),
                                most_threads / block_threads, detail::most_meeting_blocks});
  return std::clamp(std::min(blocks / teams, worthwhile), 1L,
                    std::min<long>(block_threads, device.limits.blocks[1]));
}

// The arrays of a block's teams go in shared memory if that leaves a processor enough threads.
long shared_bytes(const Sizes& sizes, const detail::Needs& needs) {
  const long bytes = needs.team_bytes * sizes.block[1];
  const bool suits = needs.asks_for_cache || bytes <= 256 * sizes.threads_in_block();
  return suits && bytes <= detail::most_shared_bytes ? bytes : 0;
}

long tally_bytes(const detail::Needs& needs, long taken) {
  return taken + needs.tally_bytes <= detail::most_tally_bytes ? needs.tally_bytes : 0;
}

// Keeps x as whole as it can, so that the blocks that run together touch adjacent memory.
void cap_blocks(Sizes& sizes, long most) {
  most = std::max(most, 1L);
  long(&grid)[3] = sizes.grid;
  if (double(grid[0]) * grid[1] * grid[2] <= most) return;
  const long wanted[3] = {grid[0], grid[1], grid[2]};
  double fewest_rounds = 0;
  // Cutting x into a few parts can leave less of the device idle.
  for (long parts = 1; parts <= 8; parts++) {
    const long x = divide_up(std::min(wanted[0], most), parts);
    const long y = std::min(wanted[1], most / x), z = std::min(wanted[2], most / (x * y));
    const double rounds =
        double(divide_up(wanted[0], x)) * divide_up(wanted[1], y) * divide_up(wanted[2], z);
    if (parts > 1 && rounds > 0.9 * fewest_rounds) continue;
    fewest_rounds = rounds;
    grid[0] = x;
    grid[1] = y;
    grid[2] = z;
  }
}

// Blocks of one thread, cut along the outermost axes. Several for each core even out their work.
detail::Geometry spread_over_cores(Device& device, const Launch& launch,
                                   const detail::Needs& needs) {
  const long bytes = needs.thread_bytes + needs.team_bytes + needs.array_reduction_bytes;
  long blocks = settings().cpu_threads * (needs.array_reduction_bytes ? 1 : 8);
  if (bytes) blocks = std::clamp(device.scratch_budget() / bytes, 1L, blocks);
  detail::Geometry geometry = {{1, 1, 1}, {1, 1, 1}, true};
  geometry.tally_bytes = tally_bytes(needs, 0);
  for (int axis = launch.kind == Launch::Kind::grid ? 2 : 0; axis >= 0; axis--) {
    geometry.grid[axis] = std::clamp(launch.trips[axis], 1L, blocks);
    blocks /= geometry.grid[axis];
  }
  if (launch.exact_teams >> 31) fail("%ld gangs are too many", launch.exact_teams);
  if (launch.exact_teams) geometry.grid[0] = launch.exact_teams;
  return geometry;
}

}  // namespace

detail::Geometry choose_geometry(Device& device, const void* kernel, const Launch& launch,
                                 const detail::Needs& needs) {
  if (needs.is_multicore) return spread_over_cores(device, launch, needs);
  const bool is_grid = launch.kind == Launch::Kind::grid;
  const long most_threads = affordable_threads(device, needs);
  long most_teams = needs.team_bytes ? device.scratch_budget() / needs.team_bytes : unlimited;
  if (launch.wanted_gangs && !is_grid) most_teams = std::min(most_teams, launch.wanted_gangs);
  Sizes sizes = is_grid ? size_grid(device.limits, launch, needs, most_threads)
                        : size_teams(device.limits, launch, most_threads, most_teams);
  detail::Geometry geometry;
  // Shared memory for tallies would change how many blocks are resident.
  if (!is_grid && !needs.tally_bytes && sizes.grid[0] <= most_teams) {
    sizes.grid[1] = blocks_per_team(device, kernel, launch, sizes, most_threads);
    geometry.has_wide_teams = sizes.grid[1] > 1;
  }
  if (is_grid) geometry.team_bytes = launch.shared_bytes;
  if (!is_grid && !geometry.has_wide_teams) geometry.team_bytes = shared_bytes(sizes, needs);
  geometry.tally_bytes = tally_bytes(needs, geometry.team_bytes);
  if (!launch.exact_teams && !geometry.has_wide_teams) {
    const long threads = sizes.threads_in_block();
    cap_blocks(sizes, std::min(most_threads / threads, most_teams / (threads / sizes.block[0])));
    if (launch.wanted_gangs && is_grid) cap_blocks(sizes, launch.wanted_gangs);
    const bool has_storage = most_threads != unlimited || geometry.tally_bytes ||
                             (needs.team_bytes && !geometry.team_bytes);
    const bool is_open = std::max({launch.trips[0], launch.trips[1], launch.trips[2]}) >= many &&
                         (is_grid || launch.trips[0] >= many);
    const bool is_large =
        double(sizes.grid[0]) * sizes.grid[1] * sizes.grid[2] > device.limits.processors;
    if (is_large && (has_storage || needs.reductions || is_open)) {
      // Rows that run at about the same time share their neighbours in the cache, so a nest takes
      // several rounds of blocks.
      const long resident = device.resident_blocks(kernel, threads);
      const long rounds =
          !has_storage && is_grid && sizes.grid[1] > 1 ? (needs.stores ? 48 : 8) : 1;
      // Each block would hold its processor while it finds out whether it is the last.
      geometry.defers_totals = needs.reductions && rounds > 1 &&
                               double(sizes.grid[0]) * sizes.grid[1] * sizes.grid[2] > 4 * resident;
      cap_blocks(sizes, rounds * resident);
    }
  }
  std::copy_n(sizes.grid, 3, geometry.grid);
  std::copy_n(sizes.block, 3, geometry.block);
  return geometry;
}

}  // namespace accport::runtime
