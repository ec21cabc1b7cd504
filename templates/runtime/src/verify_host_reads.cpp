// Finds the line at which the host reads an outdated copy, by protecting the pages that hold it.
//
// Any other access to such a page is let through one instruction at a time. A system call on it
// fails instead, which is why a program has to ask for this.
#include <execinfo.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <set>

#include "construct.h"
#include "failure.h"
#include "verify.h"

namespace accport::runtime {

#if defined(__x86_64__) && defined(__linux__)

namespace {

constexpr long page_bytes = 4096, widest_store = 64, trap_flag = 0x100;
constexpr int most_page_runs = 256, most_stores = 64, most_busy_pages = 16;

// Why some bytes are out of date.
struct Cause {
  Doubt doubt;
  const char* site;
  std::string name;
  Moment moment;
  // What the host held. Memory that holds something else has been written unseen, or freed.
  const char* origin;
  std::vector<char> old;
  bool is_over;
};

struct Outdated {
  char* start;
  std::shared_ptr<Cause> cause;
};

struct HostWatch {
  std::map<char*, Outdated> pieces;  // by their ends
  std::set<std::pair<const char*, std::string>> reported;
  int pauses = 0;
  pthread_t thread;
  struct sigaction old_fault, old_trap;

  // Signal handlers may not allocate, so they keep these until the next pause.
  Span stores[most_stores];
  int store_count = 0;
  long steps = 0, all_steps = 0;
};

// All that a handler reads before it has opened the pages, so it shares a page with nothing.
struct alignas(page_bytes) Fence {
  Span runs[most_page_runs];
  char* busy[most_busy_pages];
  int run_count, busy_count;
  volatile bool is_wanted, is_stepping;
} fence;

HostWatch& host_watch() {
  static auto& once = *new HostWatch;
  return once;
}

// Not through the C library, whose address may be on a closed page.
void protect(char* start, long bytes, long rights) {
  long call = SYS_mprotect;
  asm volatile("syscall"
               : "+a"(call)
               : "D"(start), "S"(bytes), "d"(rights)
               : "rcx", "r11", "memory");
}

void open_pages() {
  for (int i = 0; i < fence.run_count; i++) {
    protect(fence.runs[i].start, fence.runs[i].end - fence.runs[i].start, PROT_READ | PROT_WRITE);
  }
}

void close_pages() {
  for (int i = 0; i < fence.run_count; i++) {
    protect(fence.runs[i].start, fence.runs[i].end - fence.runs[i].start, PROT_NONE);
  }
  for (int i = 0; i < fence.busy_count; i++)
    protect(fence.busy[i], page_bytes, PROT_READ | PROT_WRITE);
}

char* page_of(const char* address) {
  return reinterpret_cast<char*>(reinterpret_cast<long>(address) & -page_bytes);
}

void choose_pages() {
  fence.run_count = 0;
  for (const auto& [end, piece] : host_watch().pieces) {
    if (piece.cause->is_over) continue;
    const Span pages = {page_of(piece.start), page_of(end - 1) + page_bytes};
    if (fence.run_count && fence.runs[fence.run_count - 1].end >= pages.start) {
      fence.runs[fence.run_count - 1].end = pages.end;
    } else if (fence.run_count < most_page_runs) {
      fence.runs[fence.run_count++] = pages;
    }
  }
}

void note_access(char* address, bool is_store, char* instruction) {
  HostWatch& watch = host_watch();
  const Span reach = span_of(address, is_store ? widest_store : 1);
  const auto found = watch.pieces.upper_bound(address);
  if (found == watch.pieces.end() || found->second.start >= reach.end) return;
  Cause& cause = *found->second.cause;
  const auto is_stored = [&](Span store) { return store.holds(reach); };
  if (cause.is_over || std::any_of(watch.stores, watch.stores + watch.store_count, is_stored))
    return;
  if (is_store && watch.store_count < most_stores) {
    watch.stores[watch.store_count++] = reach;
    return;
  }
  // After so many stores, the host is giving it all new values.
  cause.is_over = true;
  choose_pages();
  if (is_store) return;
  const long bytes = std::min(found->first - address, 8L);
  if (!cause.old.empty() && memcmp(address, &cause.old[address - cause.origin], bytes) != 0) return;
  if (!watch.reported.emplace(cause.site, cause.name).second) return;
  const std::vector<std::string> places = source_lines(instruction);
  report_host_read(cause.doubt, cause.site, cause.name.c_str(), places.empty() ? "" : places[0]);
}

void on_fault(int, siginfo_t* info, void* context) {
  open_pages();
  HostWatch& watch = host_watch();
  char* const address = static_cast<char*>(info->si_addr);
  const auto is_closed = [&](Span run) { return run.holds(span_of(address, 1)); };
  if (info->si_code != SEGV_ACCERR ||
      std::none_of(fence.runs, fence.runs + fence.run_count, is_closed)) {
    // The instruction faults again, for the program's own handler.
    fence.is_wanted = false;
    sigaction(SIGSEGV, &watch.old_fault, nullptr);
    return;
  }
  if (!pthread_equal(pthread_self(), watch.thread)) fence.is_wanted = false;
  if (!fence.is_wanted) return;
  greg_t* const registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const int error = errno;
  note_access(address, registers[REG_ERR] & 2, reinterpret_cast<char*>(registers[REG_RIP]));
  errno = error;
  // A page that the program works on, such as one of its stack, stays open in the end.
  if (++watch.steps > (++watch.all_steps < 200000 ? 10000 : 100)) {
    watch.steps = 0;
    if (fence.busy_count == most_busy_pages) return void(fence.is_wanted = false);
    fence.busy[fence.busy_count++] = page_of(address);
  }
  fence.is_stepping = true;
  registers[REG_EFL] |= trap_flag;
}

void on_step(int, siginfo_t*, void* context) {
  if (!fence.is_stepping) {
    open_pages();
    sigaction(SIGTRAP, &host_watch().old_trap, nullptr);
    return void(raise(SIGTRAP));
  }
  fence.is_stepping = false;
  static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_EFL] &= ~trap_flag;
  if (fence.is_wanted) close_pages();
}

// Libraries install handlers of their own at any time.
void take_signal(int number, void (*handler)(int, siginfo_t*, void*), struct sigaction& old) {
  struct sigaction wanted = {}, found;
  wanted.sa_sigaction = handler;
  wanted.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  sigaction(number, &wanted, &found);
  if (found.sa_sigaction != handler) old = found;
}

bool prepare_handlers() {
  constexpr long bytes = 1 << 20;
  void* const memory =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const stack_t stack = {memory, 0, bytes};
  if (memory == MAP_FAILED || sigaltstack(&stack, nullptr) != 0) return false;
  // The first call loads a library.
  void* frame;
  backtrace(&frame, 1);
  host_watch().thread = pthread_self();
  atexit(pause_host_watch);
  return true;
}

bool is_watching() {
  static const bool is_asked = watches_host(Doubt::missing_wait);
  if (!is_asked) return false;
  if (!has_other_threads()) return true;
  fence.is_wanted = false;
  open_pages();
  return false;
}

}  // namespace

bool watches_host(Doubt doubt) {
  static const std::string asked = [] {
    const char* const text = getenv("ACCPORT_WATCH_HOST");
    const std::string word = text && *text ? text : "0";
    if (word != "0" && word != "1" && word != "waits") {
      fail("ACCPORT_WATCH_HOST is '%s'; it must be 0, 1 or waits", text);
    }
    return word;
  }();
  return asked == "1" || (asked == "waits" && doubt == Doubt::missing_wait);
}

void note_current(Span host) {
  if (!is_watching()) return;
  auto& pieces = host_watch().pieces;
  auto next = pieces.upper_bound(host.start);
  while (next != pieces.end() && next->second.start < host.end) {
    if (next->second.start < host.start) pieces[host.start] = next->second;
    if (next->first > host.end) return void(next->second.start = host.end);
    next = pieces.erase(next);
  }
}

void note_outdated(Doubt doubt, const Construct& construct, const char* name, const Runs& runs) {
  if (runs.empty() || !is_watching() || host_watch().reported.count({construct.site, name})) return;
  const auto cause = std::make_shared<Cause>(
      Cause{doubt, construct.site, name, moment_of(construct), runs.front().start, {}, false});
  if (doubt == Doubt::stale_host) cause->old.assign(runs.front().start, runs.back().end);
  for (const Span run : runs) {
    note_current(run);
    host_watch().pieces[run.end] = {run.start, cause};
  }
}

void pause_host_watch() {
  if (!is_watching() || host_watch().pauses++ > 0) return;
  fence.is_wanted = false;
  open_pages();
  HostWatch& watch = host_watch();
  while (watch.store_count) note_current(watch.stores[--watch.store_count]);
}

void resume_host_watch() {
  if (!is_watching() || --host_watch().pauses > 0) return;
  HostWatch& watch = host_watch();
  for (auto next = watch.pieces.begin(); next != watch.pieces.end();) {
    const Cause& cause = *next->second.cause;
    const bool has_come = cause.doubt == Doubt::missing_wait && has_host_awaited(cause.moment);
    next = cause.is_over || has_come ? watch.pieces.erase(next) : std::next(next);
  }
  choose_pages();
  if (!fence.run_count) return;
  static const bool is_ready = prepare_handlers();
  if (!is_ready) return;
  take_signal(SIGSEGV, on_fault, watch.old_fault);
  take_signal(SIGTRAP, on_step, watch.old_trap);
  watch.steps = fence.busy_count = 0;
  fence.is_wanted = true;
  close_pages();
}

#else

bool watches_host(Doubt) { return false; }
void note_current(Span) {}
void note_outdated(Doubt, const Construct&, const char*, const Runs&) {}
void pause_host_watch() {}
void resume_host_watch() {}

#endif

}  // namespace accport::runtime
