// Launching a kernel, and the arguments that depend on the launch's shape.
#pragma once

#include "accport/directive.h"
#include "accport/reduction.h"
#include "accport/scratch.h"
#include "accport/submission.h"

namespace accport {

// These are static so that each names the `services` of the file that holds the kernel.
static inline Launch grid(long x, long y = 1, long z = 1) {
  return {Launch::Kind::grid, {x, y, z}, &detail::services};
}
static inline Launch teams(long outer_trips, long inner_trips) {
  return {Launch::Kind::teams, {outer_trips, inner_trips, 1}, &detail::services};
}
static inline Launch one_thread() { return teams(1, 1); }

namespace detail {
#ifdef ACCPORT_CPU
constexpr long few_threads = 1 << 6;
#else
constexpr long few_threads = 1 << 14;
#endif
}  // namespace detail

// Which layout suits a nest that has a kernel for each.
inline bool threads_beat_teams(long outer_trips, long inner_trips) {
  return outer_trips > detail::few_threads && inner_trips <= 8;
}
inline bool teams_beat_threads(long outer_trips, long inner_trips) {
  return !multicore && outer_trips <= detail::few_threads && inner_trips >= 256;
}

namespace detail {

// `Target` is the address of a scalar on the device, or a Variable.
template <class Op, class T, class Target>
struct ReductionRequest {
  Target target;
  T* deferred_totals = nullptr;
};

template <class Op, class T>
struct ArrayReductionRequest {
  T* device;
  long count;
  T* copies;
};

template <class T>
constexpr bool is_writable = std::is_pointer_v<T> && !std::is_const_v<std::remove_pointer_t<T>>;

// Each kind of argument may state its needs, become a kernel parameter, and finish afterwards.
template <class T>
void add_needs(Needs&, const T&) {}
template <class T>
const T& resolve(Submission&, const T& argument) {
  return argument;
}
template <class T>
void finish(Directive&, const Launch&, const Geometry&, const T&) {}

template <class Op, class T, class Target>
void add_needs(Needs& needs, const ReductionRequest<Op, T, Target>&) {
  needs.reductions++;
}
template <class Op, class T, class Target>
Reduction<Op, T> resolve(Submission& submission, ReductionRequest<Op, T, Target>& request) {
  const long blocks = submission.geometry.blocks();
  Reduction<Op, T> reduction = {};
  if (submission.geometry.defers_totals) {
    reduction.block_totals = request.deferred_totals = submission.scratch<T>(blocks);
    return reduction;
  }
  if (blocks > 1) reduction.block_totals = submission.scratch<T>(blocks);
  if constexpr (std::is_pointer_v<Target>) {
    reduction.result = request.target;
  } else {
    reduction.result = static_cast<T*>(request.target.result());
    reduction.knows_earlier = request.target.peek(&reduction.earlier);
  }
  reduction.completion = submission.completion();
  return reduction;
}
template <class Op, class T, class Target>
void finish(Directive& directive, const Launch& launch, const Geometry& geometry,
            const ReductionRequest<Op, T, Target>& request) {
  if (!request.deferred_totals) return;
  const long blocks = geometry.blocks();
  directive.launch(finish_reduction<Op, T>,
                   Launch{Launch::Kind::grid, {blocks, 1, 1}, launch.services}.per_thread(4),
                   request.deferred_totals, blocks,
                   ReductionRequest<Op, T, Target>{request.target});
}

template <class Op, class T>
void add_needs(Needs& needs, const ArrayReductionRequest<Op, T>& request) {
  needs.array_reduction_bytes += request.count * sizeof(T);
}
template <class Op, class T>
ArrayReduction<Op, T> resolve(Submission& submission, ArrayReductionRequest<Op, T>& request) {
  request.copies = submission.scratch<T>(request.count * submission.geometry.threads());
  return {request.copies, request.count};
}
template <class Op, class T>
void finish(Directive& directive, const Launch& launch, const Geometry& geometry,
            const ArrayReductionRequest<Op, T>& request) {
  const long threads = geometry.threads();
  directive.launch(finish_array_reduction<Op, T>,
                   Launch{Launch::Kind::teams, {request.count, threads, 1}, launch.services},
                   request.device, request.copies, request.count, threads);
}

template <class T>
void add_needs(Needs& needs, const ThreadScratch<T>& request) {
  needs.thread_bytes += request.elements * sizeof(T);
}
template <class T>
ThreadScratch<T> resolve(Submission& submission, const ThreadScratch<T>& request) {
  const long count = request.elements;
  return {submission.scratch<T>(count * submission.geometry.threads()), count};
}

// Keeps the next array aligned for any type.
constexpr long in_whole_units(long bytes) { return (bytes + 15) / 16 * 16; }

template <class T>
void add_needs(Needs& needs, const TeamScratch<T>& request) {
  needs.team_bytes += in_whole_units(request.elements * sizeof(T));
  needs.asks_for_cache |= request.is_cached;
}
template <class T>
TeamScratch<T> resolve(Submission& submission, const TeamScratch<T>& request) {
  const long count = request.elements;
  const Geometry& geometry = submission.geometry;
  if (!geometry.team_bytes) return {submission.scratch<T>(count * geometry.teams()), count};
  const long bytes = in_whole_units(count * sizeof(T)) * geometry.block[1];
  return {nullptr, count, false,
          std::exchange(submission.shared_taken, submission.shared_taken + bytes)};
}

template <class T>
void add_needs(Needs& needs, const TallyRoom<T>& request) {
  needs.tally_bytes += in_whole_units(request.elements * sizeof(T));
}
template <class T>
TallyRoom<T> resolve(Submission& submission, const TallyRoom<T>& request) {
  const unsigned count = submission.geometry.tally_bytes ? request.elements : 0;
  const long bytes = in_whole_units(count * sizeof(T));
  return {count, std::exchange(submission.shared_taken, submission.shared_taken + bytes)};
}

inline void add_needs(Needs& needs, const Stack& request) {
  needs.thread_bytes += request.free_bytes;
}
inline Stack resolve(Submission& submission, const Stack& request) {
  const long bytes = request.free_bytes;
  return {submission.scratch<char>(bytes * submission.geometry.threads()), bytes};
}

template <class... Parameters>
void submit(Submission& submission, [[maybe_unused]] void (*kernel)(Parameters...),
            Same<Parameters>... parameters) {
#ifdef ACCPORT_CPU
  auto thread = [=] { kernel(parameters...); };
  void* address = &thread;
  const unsigned size = sizeof thread;
  submission.submit(
      {&address, &size, 1, [](void* call) { (*static_cast<decltype(thread)*>(call))(); }});
#else
  void* addresses[] = {&parameters..., nullptr};
  const unsigned sizes[] = {sizeof parameters..., 0};
  submission.submit({addresses, sizes, sizeof...(Parameters), nullptr});
#endif
}

}  // namespace detail

template <class Op, class T>
detail::ReductionRequest<Op, T, T*> reduction(T* device) {
  return {device};
}
template <class Op, class T>
detail::ArrayReductionRequest<Op, T> array_reduction(T* device, long count) {
  return {device, count < 0 ? 0 : count, nullptr};
}
template <class T>
ThreadScratch<T> thread_scratch(long count) {
  return {nullptr, count < 0 ? 0 : count};
}
template <class T>
TeamScratch<T> team_scratch(long count) {
  return {nullptr, count < 0 ? 0 : count};
}
// The same, in shared memory even if fewer teams then run at once.
template <class T>
TeamScratch<T> cached_team_scratch(long count) {
  return {nullptr, team_scratch<T>(count).elements, true};
}
inline Stack private_stack() { return {nullptr, detail::stack_bytes()}; }

template <class... Parameters, class... Arguments>
void Directive::launch(void (*kernel)(Parameters...), const Launch& launch,
                       Arguments... arguments) {
  static_assert(sizeof...(Parameters) == sizeof...(Arguments), "wrong number of kernel arguments");
  detail::Needs needs;
  needs.is_multicore = multicore;
  needs.stores = (detail::is_writable<Parameters> || ...);
  (detail::add_needs(needs, arguments), ...);
  detail::Submission submission(*construct_, reinterpret_cast<const void*>(kernel), launch, needs);
  detail::submit(submission, kernel, detail::resolve(submission, arguments)...);
  (detail::finish(*this, launch, submission.geometry, arguments), ...);
}

}  // namespace accport
