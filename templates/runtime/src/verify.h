// What a verifying build adds to the runtime. All of it is idle in any other build.
#pragma once

#include <string>
#include <vector>

#include "accport/checks.h"
#include "accport/plan.h"
#include "section.h"

namespace accport::runtime {

struct Construct;
struct Item;
struct Mapping;
class Device;

// In order, and apart.
using Runs = std::vector<Span>;

inline void append(Runs& runs, Span next) {
  if (runs.empty() || runs.back().end != next.start) return runs.push_back(next);
  runs.back().end = next.end;
}

// verify_report.cpp
extern bool is_verifying;

struct Tolerances {
  double relative;  // negative for the type's own
  double absolute, ulps;
};
const Tolerances& tolerances();

__attribute__((format(printf, 1, 2))) std::string formatted(const char* format, ...);

// Gives the number of this execution of the region, counting from 1.
long count_execution(const char* site);
constexpr const char* over_its_share = "it had used its share of copying (ACCPORT_COMPARE_BYTES)";
// False once the region has used its share of copying, except in ever rarer executions.
bool is_affordable(const char* site, long execution);
void count_copying(const char* site, long bytes);
void count_compared(const char* site);
void count_not_compared(const char* site, const char* why);
// A difference that the region is allowed, but that may explain one in the output.
void note_excused(const char* site, const std::string& text);
void count_rounding();
// The program has learnt something that would be otherwise with its directives ignored.
void note_probe(const char* site);

[[noreturn]] void report_difference(const char* site, const std::string& text,
                                    const std::vector<std::string>& details);
// Each of these speaks once for each site, kind and variable. A warning may be about values that
// the program never uses; a mistake is wrong whatever it does with them.
void report_warning(const char* site, const char* kind, const char* name, const std::string& text);
bool has_warned(const char* site, const char* kind, const char* name);
void report_mistake(const char* site, const char* kind, const char* name, const std::string& text,
                    bool must_stop = false);

// Something that is a mistake only if the program depends on it. `verify` finds out by running the
// program again with repairs. Both are true if this one is to be made.
enum class Doubt { stale_host, stale_device, missing_wait, unfilled, made_private };
bool suspect(Doubt doubt, const char* site, const char* name);
bool is_repaired(Doubt doubt, const char* site, const char* name);
// The host has read at `reader` what the directive at `site` had not given it.
void report_host_read(Doubt doubt, const char* site, const char* name, const std::string& reader);

// verify_memory.cpp
// The upper halves of the words that fill and surround new device memory. The rest tells mappings
// apart. Each is a NaN of both precisions, whose payload outlasts a change of precision.
constexpr unsigned unwritten_mark = 0xfffd0000, guard_mark = 0xfff90000;
using detail::guard_bytes;
long count_unwritten(unsigned word, const char* values, long bytes);

// These wait for the device without the runtime's knowing, so no delivery arrives early.
void quiesce(Device& device);
void start_copy(Device& device, void* target, const void* source, long bytes);
void finish_copies(Device& device);
void copy_unseen(Device& device, void* target, const void* source, long bytes);

// The parts of `span` where two copies of it differ, in whole units.
void add_differences(Runs& runs, Span span, const char* a, const char* b, long unit);

void note_new_mapping(Device& device, Mapping& mapping, bool is_filled);
void note_upload(Construct& construct, const Item& item, bool is_new);
void note_delivery(Construct& construct, const char* name, Span host);
void note_download(Construct& construct, const Item& item);

// verify_blocks.cpp
// As addr2line wants it; 0 for an address outside the executable.
long offset_in_executable(const char* address);
// The static variable or the program's own allocation that holds the byte; else an empty span.
Span host_block_of(const char* address);
// Complains if the item runs past the end of the block in which it starts.
void check_host_bounds(const Item& item);

// verify_lines.cpp
// The `file:line` of each frame of the stack that has one, from this instruction or the innermost.
std::vector<std::string> source_lines(const void* instruction);
// What led to the procedure of the running directive, in words; empty if that is not known.
std::string callers();

// verify_subscripts.cpp
detail::Checks* open_checks(Device& device);
void close_checks(Device& device);

// verify_queues.cpp
struct Watched;

// What one directive has done to the device copy of one variable, by host addresses.
struct Footprint {
  const char* name;
  Runs touched, changed;
  bool has_atomics;
};

// Whether this directive could race with work on another queue, past or future.
bool could_race(const Construct& construct);
void check_races(const Construct& construct, Footprint footprint, const Watched* variable);
void forget_uses(const Device& device, Span host);
// `later` is acc_async_sync for the host.
void note_wait(const Device& device, long later, long earlier);
void note_wait_for_all(const Device& device, long later);

// A point in one queue's work.
struct Moment {
  int device;
  long queue, tick;
};
Moment moment_of(const Construct& construct);
bool has_host_awaited(Moment moment);

// verify_host_reads.cpp
// What ACCPORT_WATCH_HOST asks for.
bool watches_host(Doubt doubt);
// The host's copy of these bytes is out of date, or on its way, because of this directive.
void note_outdated(Doubt doubt, const Construct& construct, const char* name, const Runs& runs);
void note_current(Span host);
// The runtime's own reads are no mistakes. Pauses may nest.
void pause_host_watch();
void resume_host_watch();

// verify_replay.cpp
// Another thread could see the values that are lent, or wait for a queue.
bool has_other_threads();
void note_launch(const Launch& launch);

}  // namespace accport::runtime
