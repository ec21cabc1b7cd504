// Keeps freed memory for reuse, because asking the driver is slow and waits for the device.
#pragma once

#include <map>
#include <vector>

#include "section.h"

namespace accport::runtime {

struct Queue;

// Numbers all the work given to a device, in the order it was given.
using Ticket = unsigned long;

class Pool {
 public:
  // Work up to `ticket` may still use a freed block: on `queue`, or on any queue if that is null.
  struct Block {
    char* address;
    Ticket ticket;
    Queue* queue;
  };

  // A pool with no budget keeps nothing and rounds little, so that checking tools see every
  // overrun.
  Pool(void* (*allocate)(long), void (*release)(void*), long budget)
      : allocate_(allocate), release_(release), budget_(budget) {}

  // All other functions take sizes that came from here.
  long rounded(long bytes) const;

  template <class Usable>
  char* reuse(long size, Usable usable) {
    const auto shelf = shelves_.find(size);
    if (shelf == shelves_.end() || shelf->second.empty()) return nullptr;
    std::vector<Block>& blocks = shelf->second;
    // The newest is the warmest, and the oldest the likeliest to be out of use.
    const auto chosen = usable(blocks.back()) ? blocks.end() - 1 : blocks.begin();
    if (!usable(*chosen)) return nullptr;
    char* const address = chosen->address;
    blocks.erase(chosen);
    spare_bytes_ -= size;
    used_bytes_ += size;
    return address;
  }

  // Null if the driver has no more.
  char* grow(long size);
  void give_back(long size, Block block);

  // True if it is better to wait for freed blocks than to grow.
  bool is_backlogged(long size) const;
  bool is_over_budget() const { return spare_bytes_ > budget_; }

  // Returns spare memory to the driver. None of it may be in use.
  void trim();
  void clear();

  bool owns(const void* address) const;
  bool is_carved(long size) const;
  long used_bytes() const { return used_bytes_; }
  long reserved_bytes() const { return reserved_bytes_; }

 private:
  struct Allocation {
    long size, carved, spare;
  };

  char* reserve(long size);
  Allocation& holder_of(char* address) {
    return std::prev(allocations_.upper_bound(address))->second;
  }

  void* (*allocate_)(long);
  void (*release_)(void*);
  long budget_;
  long used_bytes_ = 0, spare_bytes_ = 0, reserved_bytes_ = 0;
  std::map<long, std::vector<Block>> shelves_;
  std::map<char*, Allocation> allocations_;
  char* slab_ = nullptr;  // where small blocks are being carved
};

}  // namespace accport::runtime
