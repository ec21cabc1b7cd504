// The part of a launch that does not depend on the kernel's types.
#pragma once

#include "accport/plan.h"

namespace accport::runtime {
struct Construct;
}

namespace accport::detail {

// The cpu target has one argument, a closure, and calls `run` with its address for each thread.
struct Arguments {
  void** addresses;
  const unsigned* sizes;
  int count;
  void (*run)(void*);
};

// Chooses the shape of one launch, and holds its device until the launch is queued.
class Submission {
 public:
  Submission(runtime::Construct& construct, const void* kernel, const Launch& launch,
             const Needs& needs);
  Submission(const Submission&) = delete;
  Submission& operator=(const Submission&) = delete;
  ~Submission();

  // Device memory that lasts as long as the launch.
  template <class T>
  T* scratch(long count) {
    return static_cast<T*>(allocate(count * sizeof(T)));
  }

  // One for each reduction.
  Completion completion();

  void submit(const Arguments& arguments);

  Geometry geometry;
  unsigned shared_taken = 0;

 private:
  void* allocate(long bytes);

  runtime::Construct& construct_;
  const void* kernel_;
  void* session_[2];  // a runtime::Session
  unsigned long first_scratch_, ticket_;
  int completions_ = 0;
  bool signals_;
};

long stack_bytes();

}  // namespace accport::detail
