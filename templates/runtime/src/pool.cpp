#include "pool.h"

#include <algorithm>

namespace accport::runtime {

namespace {

constexpr long largest_carved = 1 << 20, slab_bytes = 4 << 20, driver_page = 2 << 20;

long round_up(long value, long unit) { return (value + unit - 1) / unit * unit; }

}  // namespace

long Pool::rounded(long bytes) const {
  bytes = std::max(bytes, 1L);
  if (budget_ == 0) return round_up(bytes, 16);
  // A few sizes to each power of two, so that arrays of slowly changing size find a block.
  const long magnitude = 1L << (63 - __builtin_clzl(bytes));
  if (bytes <= largest_carved) return round_up(bytes, std::max(256L, magnitude / 4));
  return round_up(bytes, std::max(driver_page, magnitude / 64));
}

bool Pool::is_carved(long size) const { return budget_ != 0 && size <= largest_carved; }

char* Pool::reserve(long size) {
  char* const address = static_cast<char*>(allocate_(size));
  if (!address) return nullptr;
  allocations_[address] = {size, 0, 0};
  reserved_bytes_ += size;
  return address;
}

char* Pool::grow(long size) {
  if (is_carved(size) && (!slab_ || allocations_[slab_].carved + size > slab_bytes)) {
    slab_ = reserve(slab_bytes);
  }
  char* const start = is_carved(size) ? slab_ : reserve(size);
  if (!start) return nullptr;
  long& carved = allocations_[start].carved;
  carved += size;
  used_bytes_ += size;
  return start + carved - size;
}

void Pool::give_back(long size, Block block) {
  shelves_[size].push_back(block);
  used_bytes_ -= size;
  spare_bytes_ += size;
}

bool Pool::is_backlogged(long size) const {
  const auto shelf = shelves_.find(size);
  const long waiting = shelf == shelves_.end() ? 0 : shelf->second.size();
  return waiting >= 1024 || (waiting >= 8 && waiting * size >= 64 << 20);
}

void Pool::trim() {
  for (auto& [size, blocks] : shelves_) {
    for (const Block& block : blocks) holder_of(block.address).spare += size;
  }
  for (auto& [size, blocks] : shelves_) {
    const auto leaving = std::remove_if(blocks.begin(), blocks.end(), [&](const Block& block) {
      const Allocation& holder = holder_of(block.address);
      return holder.spare == holder.carved;
    });
    spare_bytes_ -= size * (blocks.end() - leaving);
    blocks.erase(leaving, blocks.end());
  }
  for (auto next = allocations_.begin(); next != allocations_.end();) {
    auto& [address, allocation] = *next;
    if (allocation.spare != allocation.carved) {
      allocation.spare = 0;
      ++next;
      continue;
    }
    if (address == slab_) slab_ = nullptr;
    reserved_bytes_ -= allocation.size;
    release_(address);
    next = allocations_.erase(next);
  }
}

void Pool::clear() {
  for (auto& allocation : allocations_) release_(allocation.first);
  *this = Pool(allocate_, release_, budget_);
}

bool Pool::owns(const void* address) const {
  const Span byte = span_of(address, 1);
  auto after = allocations_.upper_bound(byte.start);
  if (after == allocations_.begin()) return false;
  --after;
  return span_of(after->first, after->second.size).holds(byte);
}

}  // namespace accport::runtime
