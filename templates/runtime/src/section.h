// The bytes of host memory that an array section occupies.
#pragma once

#include "accport.h"

namespace accport::runtime {

struct Span {
  char *start, *end;

  long bytes() const { return end - start; }
  bool holds(Span other) const { return start <= other.start && other.end <= end; }
  bool overlaps(Span other) const { return start < other.end && other.start < end; }
};

inline Span span_of(const volatile void* start, long bytes) {
  char* first = static_cast<char*>(const_cast<void*>(start));
  return {first, first + bytes};
}

// `rows` runs of `run` bytes, `pitch` bytes apart.
struct Plane {
  char* start;
  long run, rows, pitch;

  Span span() const { return span_of(start, (rows - 1) * pitch + run); }
};

inline Plane plane_of(Span span) { return {span.start, span.bytes(), 1, span.bytes()}; }

// Runs of equal length, repeated along each dimension. Strides are positive and rising.
class Section {
 public:
  Section() : Section(Span{nullptr, nullptr}) {}
  explicit Section(Span span) : start_(span.start), run_(span.bytes()) {}

  // Repeats what is there so far. A count of 0 or less empties the section.
  void repeat(long count, long stride);
  void shift(long bytes) { start_ += bytes; }

  bool empty() const { return run_ <= 0; }
  bool contiguous() const { return rank_ == 0; }
  long bytes() const;
  Span span() const;
  bool includes(const char* byte) const;

  template <class Visit>
  void for_each_plane(Visit visit) const {
    if (rank_ == 0) return visit(Plane{start_, run_, 1, run_});
    long planes = 1;
    for (int d = 1; d < rank_; d++) planes *= dimensions_[d].count;
    for (long plane = 0; plane < planes; plane++) {
      char* start = start_;
      long rest = plane;
      for (int d = 1; d < rank_; d++) {
        start += rest % dimensions_[d].count * dimensions_[d].stride;
        rest /= dimensions_[d].count;
      }
      visit(Plane{start, run_, dimensions_[0].count, dimensions_[0].stride});
    }
  }

 private:
  struct Dimension {
    long count, stride;
  };

  char* start_;
  long run_;
  int rank_ = 0;
  Dimension dimensions_[15] = {};
};

inline bool is_assumed_size(const accport_descriptor& array) {
  return array.rank > 0 && array.dim[array.rank - 1].extent == -1;
}

// The elements of the first `rank` dimensions.
Section section_of(const accport_descriptor& array, int rank);

}  // namespace accport::runtime
