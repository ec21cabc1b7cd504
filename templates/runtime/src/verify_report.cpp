// Counts comparisons and reports on them: to standard error, or as records for `accport verify`.
#include <cmath>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>

#include "accport/comparison.h"
#include "failure.h"
#include "settings.h"
#include "verify.h"

namespace accport::runtime {

bool is_verifying;

namespace {

constexpr long bytes_for_all_regions = 1L << 30;

struct Tally {
  long executions = 0, compared = 0, bytes = 0, next_sample = 1;
  std::map<std::string, long> not_compared;
};

struct Ledger {
  std::recursive_mutex mutex;
  std::map<std::string, Tally> regions;
  std::set<std::string> said;
  long rounded = 0, mistakes = 0;
};

Ledger& ledger() {
  static auto& once = *new Ledger;
  return once;
}

// One line of fields with tabs between them. False if nobody has asked for records.
bool record(const std::string& line) {
  const char* const path = getenv("ACCPORT_COMPARE_FILE");
  if (!path) return false;
  FILE* const file = fopen(path, "a");
  if (!file) fail("cannot write to '%s', which ACCPORT_COMPARE_FILE names", path);
  fputs((line + "\n").c_str(), file);
  fclose(file);
  return true;
}

bool is_new(const std::string& key) {
  const std::lock_guard lock(ledger().mutex);
  return ledger().said.insert(key).second;
}

void summarise() {
  const std::lock_guard lock(ledger().mutex);
  long executions = 0, compared = 0, passed_over = 0;
  fflush(stdout);
  for (const auto& [site, tally] : ledger().regions) {
    executions += tally.executions;
    compared += tally.compared;
    for (const auto& [why, count] : tally.not_compared) {
      if (record(formatted("skipped\t%s\t%s\t%ld", site.c_str(), why.c_str(), count))) continue;
      if (why == over_its_share) {
        passed_over += count;
        continue;
      }
      fprintf(stderr, "accport: %s: note: not compared in %ld of %ld executions: %s\n",
              site.c_str(), count, tally.executions, why.c_str());
    }
    if (tally.compared) record(formatted("agreed\t%s\t%ld", site.c_str(), tally.compared));
  }
  if (record(formatted("rounded\t%ld", ledger().rounded)) || !is_new("different")) return;
  if (passed_over) {
    fprintf(
        stderr,
        "accport: note: %ld executions were passed over to save time; see ACCPORT_COMPARE_BYTES\n",
        passed_over);
  }
  fprintf(stderr, "accport: %ld of %ld executions of regions were compared with the original%s\n",
          compared, executions, compared ? ", and agree" : "");
  if (const long count = ledger().mistakes) {
    fprintf(stderr, "accport: %ld data mistake%s named above\n", count,
            count > 1 ? "s are" : " is");
  }
}

std::string key_of(const char* site, const char* kind, const char* name) {
  return formatted("%s\t%s\t%s", kind, site, name);
}

const char* kind_of(Doubt doubt) {
  const char* const kinds[] = {"stale-host", "stale-device", "missing-wait", "unfilled", "private"};
  return kinds[int(doubt)];
}

std::set<std::string> read_repairs() {
  std::set<std::string> keys;
  const char* const path = getenv("ACCPORT_REPAIR_FILE");
  FILE* const file = path ? fopen(path, "r") : nullptr;
  if (path && !file) fail("cannot read '%s', which ACCPORT_REPAIR_FILE names", path);
  for (char line[2048]; file && fgets(line, sizeof line, file);)
    keys.emplace(line, strcspn(line, "\n"));
  if (file) fclose(file);
  return keys;
}

void say(const char* site, const std::string& text) {
  fprintf(stderr, "accport: %s: warning: %s\n", site, text.c_str());
}

double real_from_environment(const char* name, double otherwise) {
  const char* const text = getenv(name);
  if (!text || !*text) return otherwise;
  char* end;
  const double value = strtod(text, &end);
  if (*end || !std::isfinite(value) || value < 0) {
    fail("%s is '%s'; it must be a number that is not negative", name, text);
  }
  return value;
}

}  // namespace

std::string formatted(const char* format, ...) {
  char text[2048];
  va_list values;
  va_start(values, format);
  vsnprintf(text, sizeof text, format, values);
  va_end(values);
  return text;
}

const Tolerances& tolerances() {
  static const Tolerances once = {real_from_environment("ACCPORT_TOLERANCE", -1),
                                  real_from_environment("ACCPORT_ABSOLUTE_TOLERANCE", 0),
                                  real_from_environment("ACCPORT_ULPS", 4)};
  return once;
}

long count_execution(const char* site) {
  const std::lock_guard lock(ledger().mutex);
  return ++ledger().regions[site].executions;
}

bool is_affordable(const char* site, long execution) {
  static const long chosen = number_from_environment("ACCPORT_COMPARE_BYTES", -1);
  const std::lock_guard lock(ledger().mutex);
  Tally& tally = ledger().regions[site];
  const bool is_sample = execution >= tally.next_sample;
  // 1, 2, 5, 10, 21, 42...: callers often take turns.
  if (is_sample) tally.next_sample = 2 * execution + (execution % 2 == 0);
  const long share = chosen >= 0 ? chosen : bytes_for_all_regions / ledger().regions.size();
  return is_sample || tally.bytes < share;
}

void count_copying(const char* site, long bytes) {
  const std::lock_guard lock(ledger().mutex);
  ledger().regions[site].bytes += bytes;
}

void count_compared(const char* site) {
  const std::lock_guard lock(ledger().mutex);
  ledger().regions[site].compared++;
}

void count_not_compared(const char* site, const char* why) {
  const std::lock_guard lock(ledger().mutex);
  ledger().regions[site].not_compared[why]++;
}

void count_rounding() { ledger().rounded++; }

void report_difference(const char* site, const std::string& text,
                       const std::vector<std::string>& details) {
  std::string line = formatted("different\t%s\t", site) + text, message = text;
  for (const std::string& detail : details) {
    line += "\t" + detail;
    message += "\n  " + detail;
  }
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    if (!getenv(name)) continue;
    const std::string rank = formatted("on rank %d", atoi(getenv(name)));
    line += "\t" + rank;
    message += "\n  " + rank;
    break;
  }
  is_new("different");
  record(line);
  current_site = site;
  fail("%s", message.c_str());
}

void note_excused(const char* site, const std::string& text) {
  if (is_new(key_of(site, "excused", ""))) record(formatted("excused\t%s\t", site) + text);
}

void note_probe(const char* site) {
  if (is_new("probe")) record(formatted("probe\t%s", site));
}

void report_warning(const char* site, const char* kind, const char* name, const std::string& text) {
  if (!is_new(key_of(site, kind, name))) return;
  const std::string path = callers(), whole = path.empty() ? text : text + " (" + path + ")";
  if (!record(formatted("warning\t%s\t", site) + whole)) say(site, whole);
}

bool has_warned(const char* site, const char* kind, const char* name) {
  const std::lock_guard lock(ledger().mutex);
  return ledger().said.count(key_of(site, kind, name));
}

void report_mistake(const char* site, const char* kind, const char* name, const std::string& text,
                    bool must_stop) {
  if (!is_new(key_of(site, kind, name)) ||
      record(formatted("mistake\t%s\t%s\t", kind, site) + text))
    return;
  if (must_stop) report_difference(site, text, {});
  const std::lock_guard lock(ledger().mutex);
  ledger().mistakes++;
  say(site, text);
}

bool is_repaired(Doubt doubt, const char* site, const char* name) {
  static const auto& repairs = *new auto(read_repairs());
  return !repairs.empty() && repairs.count(key_of(site, kind_of(doubt), name));
}

bool suspect(Doubt doubt, const char* site, const char* name) {
  const std::string key = key_of(site, kind_of(doubt), name);
  if (is_new(key)) record("suspect\t" + key);
  return is_repaired(doubt, site, name);
}

void report_host_read(Doubt doubt, const char* site, const char* name, const std::string& reader) {
  if (record("read\t" + key_of(site, kind_of(doubt), name) + "\t" + reader)) return;
  const char* const text =
      doubt == Doubt::missing_wait
          ? "the host uses '%s' before the asynchronous copy at %s has arrived; a `wait` is missing"
          : "the host uses a stale copy of '%s' after the region at %s has changed it on the "
            "device; an `update self` or a `copyout` may be missing";
  say(reader.empty() ? site : reader.c_str(), formatted(text, name, site));
}

}  // namespace accport::runtime

bool accport::detail::enable_comparisons() {
  if (runtime::is_verifying || !runtime::number_from_environment("ACCPORT_COMPARE", 1))
    return false;
  atexit(runtime::summarise);
  return runtime::is_verifying = true;
}
