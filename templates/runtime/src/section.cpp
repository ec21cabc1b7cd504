#include "section.h"

#include <utility>

#include "failure.h"

namespace accport::runtime {

void Section::repeat(long count, long stride) {
  if (count <= 0) run_ = rank_ = 0;
  if (empty() || count == 1 || stride == 0) return;
  if (stride < 0) {
    start_ += (count - 1) * stride;
    stride = -stride;
  }
  if (rank_ == 0 && stride == run_) {
    run_ *= count;
  } else if (rank_ > 0 && stride == dimensions_[rank_ - 1].count * dimensions_[rank_ - 1].stride) {
    dimensions_[rank_ - 1].count *= count;
  } else {
    if (rank_ == 15) fail("a subarray has more than 15 dimensions");
    int d = rank_++;
    for (; d > 0 && dimensions_[d - 1].stride > stride; d--) dimensions_[d] = dimensions_[d - 1];
    dimensions_[d] = {count, stride};
  }
}

long Section::bytes() const {
  long total = run_;
  for (int d = 0; d < rank_; d++) total *= dimensions_[d].count;
  return total;
}

Span Section::span() const {
  long length = run_;
  for (int d = 0; d < rank_; d++) length += (dimensions_[d].count - 1) * dimensions_[d].stride;
  return span_of(start_, length);
}

bool Section::includes(const char* byte) const {
  long offset = byte - start_;
  if (offset < 0) return false;
  for (int d = rank_ - 1; d >= 0; d--) {
    if (offset / dimensions_[d].stride >= dimensions_[d].count) return false;
    offset %= dimensions_[d].stride;
  }
  return offset < run_;
}

Section section_of(const accport_descriptor& array, int rank) {
  Section section(span_of(array.base_addr, array.elem_len));
  for (int d = 0; d < rank; d++) section.repeat(array.dim[d].extent, array.dim[d].sm);
  return section;
}

}  // namespace accport::runtime
