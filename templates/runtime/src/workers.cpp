#include "workers.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

#include <mutex>
#include <vector>

namespace accport::runtime {

namespace {

struct Worker {
  sem_t start, done;
  void (*job)(void*, int);
  void* context;
  int index;
};

void* serve(void* self) {
  for (Worker& worker = *static_cast<Worker*>(self);;) {
    wait_on(worker.start);
    worker.job(worker.context, worker.index);
    sem_post(&worker.done);
  }
}

// Null if the system has no more threads to give.
Worker* hire(int index) {
  Worker* worker = new Worker;
  worker->index = index;
  sem_init(&worker->start, 0, 0);
  sem_init(&worker->done, 0, 0);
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
    workers[helpers]->job = job;
    workers[helpers]->context = context;
    sem_post(&workers[helpers]->start);
  }
  for (int i = helpers; i < count; i++) job(context, i);
  for (int i = 0; i < helpers; i++) wait_on(workers[i]->done);
}

}  // namespace accport::runtime
