#include "trace.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "openacc.h"

namespace accport::runtime {

namespace {

std::mutex report_mutex;

std::map<std::string, Usage>& report() {
  static auto& once = *new std::map<std::string, Usage>;
  return once;
}

std::string sizes(const unsigned (&axes)[3]) {
  std::string text = std::to_string(axes[0]);
  if (axes[1] * axes[2] > 1) text += "x" + std::to_string(axes[1]);
  if (axes[2] > 1) text += "x" + std::to_string(axes[2]);
  return text;
}

std::string queue_name(long queue) {
  return queue == acc_async_sync ? "sync" : std::to_string(queue);
}

const char* verdict(const Usage& usage, double overhead) {
  if (usage.launches == 0) return "";
  if (usage.transfer_seconds > usage.seconds / 2) return "  mostly transfers";
  const bool short_kernels = usage.kernel_seconds < 10e-6 * usage.launches;
  return short_kernels || overhead > usage.seconds / 2 ? "  mostly launch cost" : "";
}

void print_report() {
  const std::lock_guard lock(report_mutex);
  std::multimap<double, std::pair<std::string, Usage>, std::greater<>> slowest_first;
  int width = 9;
  for (const auto& row : report()) {
    slowest_first.emplace(row.second.seconds, row);
    width = std::max<int>(width, row.first.size());
  }
  fflush(stdout);
  fprintf(stderr, "accport: %-*s %8s %8s %14s %8s %10s %11s %11s %13s %13s\n", width, "directive",
          "calls", "launches", "grid", "block", "kernel ms", "transfer ms", "overhead ms",
          "bytes in", "bytes out");
  for (const auto& [seconds, row] : slowest_first) {
    const auto& [site, usage] = row;
    const double overhead = std::max(0.0, seconds - usage.kernel_seconds - usage.transfer_seconds);
    fprintf(stderr, "accport: %-*s %8ld %8ld %14s %8s %10.3f %11.3f %11.3f %13ld %13ld%s\n", width,
            site.c_str(), usage.calls, usage.launches,
            usage.launches ? sizes(usage.geometry.grid).c_str() : "-",
            usage.launches ? sizes(usage.geometry.block).c_str() : "-", 1e3 * usage.kernel_seconds,
            1e3 * usage.transfer_seconds, 1e3 * overhead, usage.bytes_in, usage.bytes_out,
            verdict(usage, overhead));
  }
}

}  // namespace

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void add_to_report(const char* site, const Usage& usage) {
  const std::lock_guard lock(report_mutex);
  if (report().empty()) atexit(print_report);
  Usage& total = report()[site];
  total.calls += usage.calls;
  total.launches += usage.launches;
  total.bytes_in += usage.bytes_in;
  total.bytes_out += usage.bytes_out;
  total.seconds += usage.seconds;
  total.kernel_seconds += usage.kernel_seconds;
  total.transfer_seconds += usage.transfer_seconds;
  if (usage.geometry.threads() > total.geometry.threads()) total.geometry = usage.geometry;
}

void notify_launch(const char* site, int device, long queue, const detail::Geometry& geometry) {
  fprintf(stderr, "accport: launch %s device=%d queue=%s grid=%s block=%s\n", site, device,
          queue_name(queue).c_str(), sizes(geometry.grid).c_str(), sizes(geometry.block).c_str());
}

void notify_transfer(const char* site, int device, long queue, bool to_device, const char* name,
                     long bytes) {
  fprintf(stderr, "accport: %s %s device=%d queue=%s variable=%s bytes=%ld\n",
          to_device ? "upload" : "download", site, device, queue_name(queue).c_str(), name, bytes);
}

bool is_first_note(const char* site, const char* text) {
  static auto& seen = *new std::map<std::pair<const char*, const char*>, bool>;
  const std::lock_guard lock(report_mutex);
  return seen.emplace(std::pair(site, text), true).second;
}

}  // namespace accport::runtime
