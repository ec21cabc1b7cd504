#include "host_copy.h"

#include <algorithm>
#include <cstring>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "settings.h"
#include "workers.h"

namespace accport::runtime {

namespace {

constexpr long least_share = 32 << 10;

// Writes lines without first reading them.
void copy_past_caches(char* target, const char* source, long bytes) {
  long done = 0;
#ifdef __SSE2__
  constexpr long line = 64, word = sizeof(__m128i);
  done = std::min<long>(bytes, -reinterpret_cast<unsigned long>(target) % line);
  memcpy(target, source, done);
  const auto load = [&](long i) {
    return _mm_loadu_si128(reinterpret_cast<const __m128i*>(source + i));
  };
  for (; done + line <= bytes; done += line) {
    const __m128i a = load(done), b = load(done + word), c = load(done + 2 * word),
                  d = load(done + 3 * word);
    __m128i* const words = reinterpret_cast<__m128i*>(target + done);
    _mm_stream_si128(words, a);
    _mm_stream_si128(words + 1, b);
    _mm_stream_si128(words + 2, c);
    _mm_stream_si128(words + 3, d);
  }
  _mm_sfence();
#endif
  memcpy(target + done, source + done, bytes - done);
}

}  // namespace

void copy_on_host(char* target, const char* source, long bytes, Reader reader) {
  const int threads = std::min(bytes / least_share, settings().copy_threads);
  if (threads < 2) return void(memcpy(target, source, bytes));
  // The device reads memory faster than it reads many cores' caches.
  const bool skips_caches = reader == Reader::host_later ||
                            (reader == Reader::device && threads >= 8 && bytes >= 512 << 10);
  const auto boundary = [&](int i) { return i == threads ? bytes : bytes * i / threads & -64L; };
  run_on_workers(threads, [&](int i) {
    const long start = boundary(i), share = boundary(i + 1) - start;
    if (skips_caches) return copy_past_caches(target + start, source + start, share);
    memcpy(target + start, source + start, share);
  });
}

}  // namespace accport::runtime
