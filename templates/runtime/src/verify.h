// What a verifying build adds to the runtime. All of it is idle in any other build.
#pragma once

#include <string>
#include <vector>

#include "accport/plan.h"

namespace accport::runtime {

struct Construct;
struct Item;
struct Mapping;
class Device;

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
// False once the region has used its share of copying, except in executions 1, 2, 4, 8...
bool is_affordable(const char* site, long execution);
void count_compared(const char* site, long bytes);
void count_not_compared(const char* site, const char* why);
void count_rounding();
[[noreturn]] void report_difference(const char* site, const std::string& text,
                                    const std::vector<std::string>& details);
// Once for each site and variable.
void report_warning(const char* site, const char* name, const std::string& text);

// Something that is a mistake only if the program depends on it. `verify` finds out by running the
// program again with repairs. True if this one is to be made.
enum class Doubt { stale_host, stale_device, missing_wait };
bool suspect(Doubt doubt, const char* site, const char* name);

// verify_memory.cpp
// The upper halves of the words that fill and surround new device memory. The rest tells mappings
// apart. Each is a NaN of both precisions, whose payload outlasts a change of precision.
constexpr unsigned unwritten_mark = 0xfffd0000, guard_mark = 0xfff90000;
constexpr long guard_bytes = 1024;
long count_unwritten(unsigned word, const char* values, long bytes);

// These wait for the device without the runtime's knowing, so no delivery arrives early.
void quiesce(Device& device);
void copy_unseen(Device& device, void* target, const void* source, long bytes);

void note_new_mapping(Device& device, Mapping& mapping, bool is_filled);
void note_upload(const Item& item);
void note_delivery(Construct& construct, const char* name);
void note_download(Construct& construct, const Item& item);

// verify_symbols.cpp
// Fails if a C subarray runs past the end of the static variable in which it starts.
void check_static_bounds(const Item& item);

// verify_replay.cpp
void note_launch(const Launch& launch);

}  // namespace accport::runtime
