// One open device: its queues, its memory and its present table.
#pragma once

#include <semaphore.h>

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "backend.h"
#include "chain.h"
#include "openacc.h"
#include "pool.h"
#include "table.h"

namespace accport::runtime {

// Counters and flags that each queue has ready. The first of each belongs to the runtime's own
// work.
constexpr int completion_words = 32;

struct Queue {
  // When this queue has passed `at`, `queue` has passed `ticket`.
  struct Dependency {
    Ticket at;
    Queue* queue;
    Ticket ticket;
  };

  // Work that ends by storing `value` to `count` flags, from the `first` on.
  struct Signal {
    Ticket ticket;
    int first, count;
    unsigned long value;
  };

  backend::Stream stream, own_stream;
  backend::Event event;
  unsigned long bit;     // 0 for the synchronous queue
  bool exposed = false;  // the program has the stream, and may add work of its own
  Ticket issued = 0, finished = 0;
  std::vector<Dependency> dependencies;

  // Launches that wait for each other, and after them small copies that wait to share a launch.
  Chain chain;
  std::vector<backend::Segment> batch;

  unsigned* counters;
  volatile unsigned long* flags;
  unsigned long signals = 0;
  Signal signal = {};

  bool is_synchronous() const { return bit == 0; }
  bool is_busy() const { return issued > finished; }
};

// Bytes on their way to pageable memory, which the host moves once `queue` has passed `ticket`.
struct Delivery {
  Plane target;
  const char* source;
  Queue* queue;
  Ticket ticket;
  bool only_changes;  // the target may be read-only
};

// Pinned memory through which one part of a large transfer goes.
struct Relay {
  char* buffer = nullptr;
  long bytes = 0;
  backend::Event event = nullptr;  // follows the device's last use of it
};
constexpr int relay_count = 4;

// The brief regions that clocks must wait for. They read this with no Session.
struct Debt {
  std::atomic<const volatile unsigned long*> flag{nullptr};
  std::atomic<unsigned long> value{0};  // what the flag will reach
  // Later regions have no signal yet, and may not have been launched.
  std::atomic<bool> lacks_signal{false};
  std::atomic<bool> wants_signal{false};
  sem_t wakes_helper;
  std::atomic<unsigned long> regions{0};  // since a clock was read
};

// Every function needs a Session.
class Device {
 public:
  explicit Device(int number);
  void close();

  const int number;
  const backend::Limits limits;
  bool closed = false;
  std::atomic<unsigned long> hooks_run{0};
  bool running_hooks = false;
  std::recursive_mutex mutex;
  Table table;
  // The copies of storage that has left a declared variable, and may be moved into another.
  std::vector<Mapping> set_aside;
  std::map<char*, long> program_blocks;          // from acc_malloc
  std::map<const char*, long> entered_pointers;  // named with no subarray in enter data
  std::map<const char*, long> empty_bases;       // of subarrays of no elements in enter data

  // Queues (queues.cpp). An id is an OpenACC async argument that is not negative, or
  // acc_async_sync.
  Queue& queue(long id);
  Queue* existing_queue(long id);
  const std::vector<Queue*>& queues() const { return queues_; }
  // Call before adding work to the queue's stream.
  backend::Stream enqueue(Queue& queue);
  // The same for a launch, which may wait for others until the queue is flushed.
  void add_to_chain(Queue& queue, const char* site, const backend::KernelCall& call);
  void flush(Queue& queue);
  void flush_all();
  // With `yield`, other host threads may use the device meanwhile.
  void finish(Queue& queue, bool yield = false);
  void finish_all(bool yield = false);
  bool is_finished(Queue& queue);
  // Ends a synchronous directive that only sent this many bytes. It may not wait, so anything but
  // the synchronous queue must catch_up() first.
  void finish_uploads(long bytes);
  void catch_up();
  // The program is getting a device address or a stream.
  void expose();
  void order_after(Queue& later, Queue& earlier);
  // Records a use of the mapping. A synchronous one first waits for asynchronous ones.
  void use(Queue& queue, Mapping& mapping);
  void finish_users(Mapping& mapping);

  // Ends a synchronous region that copied nothing (running_ahead.cpp). It does not wait if that
  // site's kernels have been seen to take little time for as many iterations.
  void finish_unless_brief(const char* site);
  void count_iterations(double count) { unawaited_iterations_ += count; }
  Debt debt;

  // Around each asynchronous directive (helper.cpp). In a burst of them, launches wait for others.
  void begin_asynchronous();
  void end_asynchronous(Queue& queue);

  // Memory (memory.cpp). `user` is the only queue that will use the block, if there is just one.
  char* allocate(long bytes, Queue* user);
  char* allocate_pinned(long bytes);
  void release(char* address, long bytes, Queue* user);
  void release_pinned(char* address, long bytes, Queue* user);
  void release(const Mapping& mapping);
  void remove(Mapping& mapping);
  [[noreturn]] void fail_to_allocate(const char* what, long bytes);
  Span program_block_of(const void* address);
  bool is_device_address(const void* address);
  long free_memory();
  long scratch_budget() const;

  // Transfers (transfers.cpp). The device side has the same pitch as the host side.
  void upload(Queue& queue, char* target, Plane host);
  void download(Queue& queue, Plane host, const char* source, bool only_changes = false);
  void copy_on_device(Queue& queue, char* target, const char* source, long bytes);
  // Copies pinned memory to the host once the queue's work so far is done.
  void deliver(Queue& queue, Plane host, const char* source, bool only_changes = false);
  // Completes the deliveries to these host bytes.
  void settle(Span host);

  // Kernels (submission.cpp).
  void install_services(const detail::Services* variable);
  long resident_blocks(const void* kernel, int threads);
  // Makes a kernel with wide teams follow the last such kernel of any queue.
  void reserve_meetings(Queue& queue);
  backend::Event timers[2] = {};

 private:
  // What a site's kernels took, the last time that the host waited for them.
  struct Brief {
    double iterations, seconds;
  };
  // Brief regions that may still be running, and the signal after the last of them.
  struct Ahead {
    Queue::Signal signal;
    double seconds;
  };

  void finish_and_time(const char* site);
  // False if the driver cannot.
  bool signal_debt();
  void limit_lead();
  void forget_finished_regions();

  // Starts it if need be.
  bool has_helper();
  [[noreturn]] void help();

  Ticket stamp(Queue& queue);
  void launch_waiting(Queue& queue, bool with_signal);
  // Has the queue set `signal` when its work so far is done. False if it cannot.
  bool request_signal(Queue& queue);
  bool poll(Queue& queue, Queue::Signal signal);
  void retire(Queue& queue, Ticket ticket);
  void mark_finished(Queue& queue, Ticket ticket);
  void read_mailbox();

  char* take(Pool& pool, long bytes, Queue* user);
  void give_back(Pool& pool, char* address, long bytes, Queue* user);
  bool is_reusable(const Pool::Block& block, const Queue* user) const;

  void add_to_batch(Queue& queue, backend::Segment segment);
  void complete_deliveries();
  bool copy_in_bulk(Queue& queue, char* device, Span host, bool to_device);
  void pipeline_to_device(Queue& queue, char* device, Span host);
  void pipeline_to_host(Queue& queue, const char* device, Span host);
  Relay& next_relay(long bytes);

  Ticket clock_ = 0;
  long unfinished_upload_bytes_ = 0;
  bool is_exposed_ = false;
  bool has_helper_ = false;
  unsigned long burst_ = 0;
  double asynchronous_end_ = 0;
  std::atomic<unsigned long> held_directives_{0};  // since the helper last flushed
  double unawaited_iterations_ = 0, unsignalled_seconds_ = 0;
  std::map<const char*, Brief> brief_regions_;
  std::deque<Ahead> ahead_;
  std::vector<Queue*> queues_;
  std::map<long, Queue*> queues_by_id_;
  Queue* meeting_queue_ = nullptr;
  Pool memory_, pinned_;
  const long free_at_start_;
  std::vector<Delivery> deliveries_;
  long undelivered_bytes_ = 0;
  Relay relays_[relay_count];
  unsigned relay_turns_ = 0;
  detail::Services services_;
  std::map<const void*, bool> installed_;
  std::map<std::pair<const void*, int>, int> occupancy_;
};

// A device that this thread has selected since the program last ran.
struct SelectedDevice {
  Device& device;
};

bool is_in_session();

// Gives this thread the use of a device. Sessions may nest.
class Session {
 public:
  explicit Session(Device& device);
  explicit Session(SelectedDevice selected);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  Device* operator->() const { return &device_; }

 private:
  Device& device_;
  Device* outer_;
};

}  // namespace accport::runtime
