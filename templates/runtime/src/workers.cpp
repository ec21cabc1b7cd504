#include "workers.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <time.h>

#include <atomic>
#include <mutex>
#include <vector>

#include "trace.h"

namespace accport::runtime {

namespace {

// Waking a thread takes as long as a small copy, so one that has had work looks for more this long.
constexpr double wakeful_seconds = 500e-6;

// A share of a job goes to its worker or to the caller, whichever comes for it first.
enum class Share { none, offered, taken };

struct alignas(128) Worker {
  std::atomic<Share> share{Share::none};
  std::atomic<bool> is_asleep{false};
  void (*job)(void*, int);
  void* context;
  int index;
  sem_t wakes;

  void do_share() {
    Share expected = Share::offered;
    if (share != expected || !share.compare_exchange_strong(expected, Share::taken)) return;
    job(context, index);
    share = Share::none;
  }
};

// Watches for some microseconds. If in vain, gives the core to any other thread that wants it.
bool comes_to(const std::atomic<Share>& share, Share wanted) {
  for (int look = 0; look < 256; look++) {
    if (share == wanted) return true;
#ifdef __SSE2__
    __builtin_ia32_pause();
#endif
  }
  sched_yield();
  return false;
}

void* serve(void* self) {
  Worker& worker = *static_cast<Worker*>(self);
  for (double idle_since = seconds_now();;) {
    if (comes_to(worker.share, Share::offered)) {
      worker.do_share();
    } else if (seconds_now() - idle_since < wakeful_seconds) {
      continue;
    } else {
      worker.is_asleep = true;
      // An offer may have come in between. Whoever clears the mark decides whether a post follows.
      if (worker.share != Share::offered || !worker.is_asleep.exchange(false)) wait_on(worker.wakes);
    }
    idle_since = seconds_now();
  }
}

// Null if the system has no more threads to give.
Worker* hire(int index) {
  Worker* worker = new Worker;
  worker->index = index;
  sem_init(&worker->wakes, 0, 0);
  if (start_thread(serve, worker)) return worker;
  delete worker;
  return nullptr;
}

}  // namespace

bool start_thread(void* (*run)(void*), void* context) {
  sigset_t all, before;
  sigfillset(&all);
  sigdelset(&all, SIGSEGV);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  const bool started = pthread_create(&thread, nullptr, run, context) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return started;
}

void wait_on(sem_t& semaphore) {
  while (sem_wait(&semaphore) != 0) {
  }
}

void wait_on(sem_t& semaphore, long nanoseconds) {
  constexpr long second = 1'000'000'000;
  timespec end;
  clock_gettime(CLOCK_REALTIME, &end);
  end = {end.tv_sec + (end.tv_nsec + nanoseconds) / second, (end.tv_nsec + nanoseconds) % second};
  sem_timedwait(&semaphore, &end);
}

void run_on_workers(int count, void (*job)(void*, int), void* context) {
  static std::mutex mutex;
  static auto& workers = *new std::vector<Worker*>;
  // While another host thread has the workers, the cores are taken anyway.
  const std::unique_lock lock(mutex, std::try_to_lock);
  int helpers = 0;
  for (; lock && helpers < count - 1; helpers++) {
    if (helpers == int(workers.size())) {
      Worker* hired = hire(helpers);
      if (!hired) break;
      workers.push_back(hired);
    }
    Worker& worker = *workers[helpers];
    worker.job = job;
    worker.context = context;
    worker.share = Share::offered;
    if (worker.is_asleep && worker.is_asleep.exchange(false)) sem_post(&worker.wakes);
  }
  for (int i = helpers; i < count; i++) job(context, i);
  for (int i = helpers; i-- > 0;) workers[i]->do_share();
  for (int i = 0; i < helpers; i++) {
    while (!comes_to(workers[i]->share, Share::none)) {
    }
  }
}

}  // namespace accport::runtime
