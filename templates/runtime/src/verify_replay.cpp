// Lends the host's variables to a region's original statements, and takes them back.
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cfenv>
#include <cstring>

#include "construct.h"
#include "verify_watched.h"

extern "C" __attribute__((weak)) int omp_in_parallel();

namespace accport::runtime {

namespace {

// What one copy of a variable costs, however small it is, in bytes of a large one.
constexpr long least_cost = 4096;

// Only the main thread compares, and only one region at a time.
struct Bench {
  // Why the statements are running.
  enum class Round { first, rounding_up, rounding_down, newer_values };

  Replay replay;
  Round round;
  fenv_t environment;
  Difference difference;
  Watched* renewed;                  // has the host's newer values in this round
  std::vector<const char*> started;  // what each variable then held
};

Bench& bench() {
  static auto& once = *new Bench;
  return once;
}

__thread bool is_lent;

constexpr int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE};
struct sigaction usual_handlers[std::size(fatal_signals)];

void on_crash(int signal) {
  const Replay& replay = bench().replay;
  report_difference(replay.site,
                    formatted("in execution %ld, %s: %s", replay.execution,
                              is_lent ? "the original statements crash on the device's values"
                                      : "the region crashes",
                              strsignal(signal)),
                    {});
}

// From the kernels to the last run of the statements, a crash is the region's.
void catch_crashes(bool is_wanted) {
  struct sigaction own = {};
  own.sa_handler = on_crash;
  own.sa_flags = SA_RESETHAND;
  for (unsigned long i = 0; i < std::size(fatal_signals); i++) {
    sigaction(fatal_signals[i], is_wanted ? &own : usual_handlers + i,
              is_wanted ? usual_handlers + i : nullptr);
  }
}

// Memory that holds the right values already may be read-only.
void put(Span span, const char* values) {
  for (long at = 0, step; at < span.bytes(); at += step) {
    const long page = 4096;
    step = page - reinterpret_cast<unsigned long>(span.start + at) % page;
    const long bytes = std::min(span.bytes() - at, step);
    if (memcmp(span.start + at, values + at, bytes) != 0)
      memcpy(span.start + at, values + at, bytes);
  }
}

void restore_host() {
  for (const Watched& variable : bench().replay.variables) {
    if (variable.saved) put(variable.lent, variable.saved);
  }
}

void start_round(Bench::Round round, int rounding) {
  if (round != Bench::Round::first) restore_host();
  for (const Watched& variable : bench().replay.variables) {
    if (variable.saved && variable.before) put(variable.span, variable.before);
  }
  bench().round = round;
  fesetround(rounding);
  is_lent = true;
}

void keep_usual_results() {
  for (Watched& variable : bench().replay.variables) {
    if (variable.is_compared() && !variable.usual) variable.usual = copy_of(variable.span);
  }
}

// Runs the statements on what a missing `update device` would have sent, if there is any such.
bool try_newer_values() {
  auto& variables = bench().replay.variables;
  const auto next = std::find_if(variables.begin(), variables.end(), [](const Watched& variable) {
    return variable.newer && variable.saved;
  });
  if (next == variables.end()) return false;
  keep_usual_results();
  start_round(Bench::Round::newer_values, FE_TONEAREST);
  // The rows of one variable are tried together, and so are its several names.
  for (Watched& variable : variables) {
    if (variable.mapping_name != next->mapping_name || !variable.newer || !variable.saved) continue;
    put(variable.span, std::exchange(variable.newer, nullptr));
  }
  bench().renewed = &*next;
  bench().started.clear();
  for (const Watched& variable : variables) {
    bench().started.push_back(variable.usual ? copy_of(variable.span) : nullptr);
  }
  return true;
}

void judge_newer_values() {
  const Replay& replay = bench().replay;
  for (unsigned long i = 0; i < replay.variables.size(); i++) {
    const Watched& variable = replay.variables[i];
    const char *const started = bench().started[i], *first = nullptr;
    if (!started) continue;
    variable.for_each_element(variable.span, [&](const char* now) {
      const long at = now - variable.span.start;
      const auto differ = [&](const char* a, const char* b) {
        return memcmp(a, b, variable.element_bytes) != 0;
      };
      const bool is_result =
          differ(now, started + at) || differ(variable.usual + at, variable.before + at);
      if (!first && is_result && differ(now, variable.usual + at)) first = now;
    });
    if (!first) continue;
    const Watched& stale = *bench().renewed;
    return report_warning(
        replay.site, "stale", stale.mapping_name,
        formatted("in execution %ld, %s is computed from a stale copy of %s, which the host has "
                  "changed; an `update device` may be missing",
                  replay.execution, variable.designator(first).c_str(), stale.full_name().c_str()));
  }
}

// True if the statements are to run again.
bool judge_round() {
  using Round = Bench::Round;
  const Replay& replay = bench().replay;
  Difference& difference = bench().difference;
  const Round round = bench().round;
  if (round == Round::newer_values) {
    judge_newer_values();
    return try_newer_values();
  }
  if (round == Round::first) {
    difference = judge(replay);
    if (!difference.variable) {
      count_compared(replay.site);
      return try_newer_values();
    }
    const bool is_excused = replay.terms.statements == Terms::Statements::may_differ;
    if (is_excused || difference.variable->watch == Watch::unordered) {
      const char* const why =
          is_excused ? replay.terms.why : "some results depend on the order of its atomics";
      count_not_compared(replay.site, why);
      note_excused(replay.site, difference.text);
      return false;
    }
    // The region may magnify a legitimate difference in rounding.
    if (replay.rounding.by_library || replay.rounding.by_order) {
      keep_usual_results();
      start_round(Round::rounding_up, FE_UPWARD);
      return true;
    }
  } else if (is_as_sensitive(difference)) {
    count_not_compared(replay.site, "rounding alone changes its result as much as the device does");
    return false;
  } else if (round == Round::rounding_up) {
    start_round(Round::rounding_down, FE_DOWNWARD);
    return true;
  }
  if (const std::string path = callers(); !path.empty()) difference.details.push_back(path);
  report_difference(replay.site, difference.text, difference.details);
}

}  // namespace

bool has_other_threads() {
  static std::atomic<bool> seen;
  static __thread bool is_known;
  if (!std::exchange(is_known, true) && syscall(SYS_gettid) != getpid()) seen = true;
  return seen || (omp_in_parallel && omp_in_parallel());
}

void note_launch(const Launch& launch) {
  if (has_other_threads()) return;
  double points = 1;
  for (const long trips : launch.trips) points *= trips > 0 && trips < many ? trips : 1;
  bench().replay.points += points;
  bench().replay.launches++;
}

}  // namespace accport::runtime

namespace accport {

using namespace runtime;

Comparison::Comparison(Directive& directive, Terms terms, Rounding rounding)
    : construct_(directive.construct()) {
  if (!is_verifying) return;
  const char* const site = construct_.site;
  const long execution = count_execution(site);
  if (terms.knows_its_place && execution == 1) note_probe(site);
  detail::report_bad_subscripts();
  const char* obstacle = has_other_threads()               ? "several host threads may use its data"
                         : construct_.shares_memory        ? "the host was the current device"
                         : !is_affordable(site, execution) ? over_its_share
                                                           : nullptr;
  is_active_ = !obstacle;
  if (obstacle) {
    count_not_compared(site,
                       terms.statements == Terms::Statements::cannot_run ? terms.why : obstacle);
    return;
  }
  bench().replay = {site, execution, terms, rounding, 0, 0, {}, {}, {}};
  free_buffers();
}

void Comparison::scalar(const char* name, const void* host, Watch watch, Element element) {
  if (!is_active_ || !host) return;
  const Session device(construct_.start());
  Watched& variable = watch_scalar(bench().replay, *construct_.device, name, host, watch, element);
  if (variable.mapping) {
    quiesce(*construct_.device);
  } else if (watch != Watch::copy) {
    device->settle(variable.span);
  }
  read_before(construct_, {&variable});
}

void Comparison::array(const char* name, HostData data, const long* lower,
                       std::initializer_list<long> extents, Watch watch, Element element) {
  if (!is_active_) return;
  const Session device(construct_.start());
  watch_array(bench().replay, construct_, name, data, lower, extents, watch, element);
}

void Comparison::private_part(const char* name, HostData data, Part part) {
  if (!is_active_) return;
  Item item(name, data, Action::implicit);
  locate_on_host(item);
  restrict_to(item, part);
  if (item.extent == Extent::known) watch_private(bench().replay, item);
}

void Comparison::before_kernels() {
  if (!is_active_) return;
  const Session device(construct_.start());
  Replay& replay = bench().replay;
  if (has_unlike_overlap(replay)) replay.give_up("it writes unlike variables that overlap");
  // In the original's order, iterations that depend on each other would not show.
  backend::reverse_threads(replay.runs_statements());
  quiesce(*construct_.device);
  std::vector<Watched*> unread;
  long cost = 0;
  for (Watched& variable : replay.variables) {
    const auto is_sent = [&](const Item& item) {
      return item.always && item.in && item.section.span().overlaps(variable.span);
    };
    if (!variable.mapping && !variable.is_in_place) continue;
    cost += std::max(variable.lent.bytes(), least_cost);
    if (!variable.is_scalar ||
        std::any_of(construct_.items.begin(), construct_.items.end(), is_sent)) {
      unread.push_back(&variable);
    }
  }
  count_copying(replay.site, std::max(cost, least_cost));
  read_before(construct_, unread);
  begin_checks(construct_, replay);
  catch_crashes(true);
}

void Comparison::after_kernels() {
  if (!is_active_) return;
  backend::reverse_threads(false);
  const Session device(construct_.start());
  quiesce(*construct_.device);
  if (end_checks(construct_, bench().replay)) bench().replay.give_up("it prints");
  read_after(construct_, bench().replay);
}

void Comparison::lend_to_statements() {
  if (!is_active_) return;
  Replay& replay = bench().replay;
  if (!replay.runs_statements()) {
    catch_crashes(false);
    return count_not_compared(replay.site, replay.terms.why);
  }
  for (Watched& variable : replay.variables) {
    const Span lent = variable.lent;
    if (!variable.is_written() && memcmp(lent.start, variable.before, lent.bytes()) == 0) continue;
    variable.saved = copy_of(lent);
  }
  pause_host_watch();
  feholdexcept(&bench().environment);
  start_round(Bench::Round::first, fegetround());
}

void end_comparison() {
  if (!std::exchange(is_lent, false)) return;
  fesetround(FE_TONEAREST);
  if (judge_round()) return;
  // With its directives ignored, the program keeps what the statements leave in private variables.
  for (Watched& variable : bench().replay.variables) {
    if (variable.watch != Watch::copy) continue;
    const bool has_changed = memcmp(variable.saved, variable.lent.start, variable.lent.bytes());
    if (has_changed && suspect(Doubt::made_private, bench().replay.site, variable.name))
      variable.saved = nullptr;
  }
  restore_host();
  catch_crashes(false);
  fesetenv(&bench().environment);
  resume_host_watch();
}

}  // namespace accport

int accport_replays(void) { return accport::runtime::is_lent; }
