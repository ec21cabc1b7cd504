// The backend for CUDA and HIP, whose interfaces differ in little but a prefix.
#include <dlfcn.h>
#include <stdio.h>

#include "../backend.h"
#include "../failure.h"
#include "accport/reduction.h"
#include "graphs.cpp"

#ifdef ACCPORT_HIP
#define GPU(name) hip##name
#else
#define GPU(name) cuda##name
#endif

namespace accport::backend {

#ifdef ACCPORT_HIP
const Traits traits = {"AMD", true, true, false, false, false};
#else
const Traits traits = {"NVIDIA", false, false, true, false, false};
#endif

namespace {

void check(GPU(Error_t) status, const char* activity) {
  if (status != GPU(Success)) runtime::fail_on_device(activity, GPU(GetErrorString)(status));
}

// Keeps an expected error from being reported by the program's next call.
void forget_error() { (void)GPU(GetLastError)(); }

void* allocated(GPU(Error_t) status, void* const& address) {
  if (status == GPU(ErrorMemoryAllocation)) {
    forget_error();
    return nullptr;
  }
  check(status, "allocating memory");
  return address;
}

GPU(Stream_t) native(Stream stream) { return static_cast<GPU(Stream_t)>(stream); }
GPU(Event_t) native_event(Event event) { return static_cast<GPU(Event_t)>(event); }

enum class Memory { pageable, pinned, device };

Memory memory_at(const void* address) {
#ifdef ACCPORT_HIP
  hipPointerAttribute_t found;
#else
  cudaPointerAttributes found;
#endif
  if (GPU(PointerGetAttributes)(&found, address) != GPU(Success)) {
    forget_error();
    return Memory::pageable;
  }
#if defined(ACCPORT_HIP) && HIP_VERSION_MAJOR < 6
  return found.memoryType == hipMemoryTypeHost && !found.isManaged ? Memory::pinned
                                                                   : Memory::device;
#else
  if (found.type == GPU(MemoryTypeUnregistered)) return Memory::pageable;
  return found.type == GPU(MemoryTypeHost) ? Memory::pinned : Memory::device;
#endif
}

template <int Capacity>
struct Segments {
  Segment all[Capacity];
};

template <class Word>
__device__ void copy_words(const Segment& segment) {
  const unsigned run = segment.run / sizeof(Word), words = run * segment.rows;
  for (long trip : along_x(0, long(words) - 1)) {
    const unsigned row = unsigned(trip) / run, word = unsigned(trip) % run;
    reinterpret_cast<Word*>(segment.target + row * segment.target_pitch)[word] =
        reinterpret_cast<const Word*>(segment.source + row * segment.source_pitch)[word];
  }
}

template <int Capacity>
__global__ void __launch_bounds__(block_threads)
    copy_segments_kernel(const Segments<Capacity> segments, detail::Completion completion) {
  const Segment segment = segments.all[blockIdx.y];
  const unsigned long alignment = reinterpret_cast<unsigned long>(segment.target) |
                                  reinterpret_cast<unsigned long>(segment.source) | segment.run |
                                  segment.target_pitch | segment.source_pitch;
  if (alignment % 8 == 0) {
    copy_words<unsigned long>(segment);
  } else if (alignment % 4 == 0) {
    copy_words<unsigned>(segment);
  } else {
    copy_words<unsigned char>(segment);
  }
  if (!completion.flag) return;
  __syncthreads();
  if (detail::blocks_in_grid() > 1 && !detail::is_last_block(completion.counter)) return;
  if (threadIdx.x == 0) detail::signal(completion);
}

template <int Capacity>
void launch_copy(const Segment* segments, int count, detail::Completion completion, Stream stream) {
  Segments<Capacity> list = {};
  long largest = 1;
  for (int i = 0; i < count; i++) {
    list.all[i] = segments[i];
    largest = max(largest, segments[i].run * segments[i].rows);
  }
  const unsigned blocks = min((largest - 1) / (8 * block_threads) + 1, 64L);
  void* arguments[] = {&list, &completion};
  launch({reinterpret_cast<const void*>(copy_segments_kernel<Capacity>),
          {{blocks, unsigned(count), 1}, {block_threads, 1, 1}},
          {arguments, nullptr, 2, nullptr}},
         stream);
}

long attribute(GPU(Error_t) status, const int& value) {
  check(status, "asking about the device");
  return value;
}

}  // namespace

int count_devices(const char** why) {
  int count = 0;
  const GPU(Error_t) status = GPU(GetDeviceCount)(&count);
  *why = status == GPU(Success) ? "the driver reports none" : GPU(GetErrorString)(status);
  forget_error();
  return status == GPU(Success) ? count : 0;
}

Description describe(int device) {
#ifdef ACCPORT_HIP
  hipDeviceProp_t properties;
#else
  cudaDeviceProp properties;
#endif
  check(GPU(GetDeviceProperties)(&properties, device), "asking about the device");
  int version;
  Description description;
  snprintf(description.name, sizeof description.name, "%s", properties.name);
  snprintf(description.driver, sizeof description.driver, "%ld",
           attribute(GPU(DriverGetVersion)(&version), version));
  description.memory = properties.totalGlobalMem;
  return description;
}

void select(int device) { check(GPU(SetDevice)(device), "opening the device"); }

Limits limits(int device) {
#ifdef ACCPORT_HIP
  const auto processors = hipDeviceAttributeMultiprocessorCount;
  const auto threads = hipDeviceAttributeMaxThreadsPerMultiProcessor;
  const auto warp = hipDeviceAttributeWarpSize;
#else
  const auto processors = cudaDevAttrMultiProcessorCount;
  const auto threads = cudaDevAttrMaxThreadsPerMultiProcessor;
  const auto warp = cudaDevAttrWarpSize;
#endif
  const auto ask = [&](auto which) {
    int value;
    return attribute(GPU(DeviceGetAttribute)(&value, which, device), value);
  };
#ifdef ACCPORT_HIP
  const bool has_wide_teams = false;
#else
  const bool has_wide_teams = ask(cudaDevAttrCooperativeLaunch);
#endif
  size_t free, total;
  check(GPU(MemGetInfo)(&free, &total), "opening the device");
  return {ask(processors),
          ask(threads),
          ask(warp),
          {(1L << 31) / block_threads - 1, 65535, 65535},
          long(total),
          has_wide_teams};
}

long free_memory() {
  size_t free, total;
  check(GPU(MemGetInfo)(&free, &total), "asking about the device");
  return free;
}

void* allocate(long bytes) {
  void* address;
  return allocated(GPU(Malloc)(&address, bytes), address);
}

void* allocate_pinned(long bytes) {
  void* address;
#ifdef ACCPORT_HIP
  return allocated(hipHostMalloc(&address, bytes, hipHostMallocMapped | hipHostMallocCoherent),
                   address);
#else
  return allocated(cudaHostAlloc(&address, bytes, cudaHostAllocMapped), address);
#endif
}

void release(void* address) { check(GPU(Free)(address), "freeing memory"); }

void release_pinned(void* address) {
#ifdef ACCPORT_HIP
  check(hipHostFree(address), "freeing memory");
#else
  check(cudaFreeHost(address), "freeing memory");
#endif
}

bool is_device_address(const void* address) { return memory_at(address) == Memory::device; }
bool is_pinned(const void* address) { return memory_at(address) == Memory::pinned; }

Stream create_stream(bool independent) {
  GPU(Stream_t) stream;
  check(GPU(StreamCreateWithFlags)(&stream,
                                   independent ? GPU(StreamNonBlocking) : GPU(StreamDefault)),
        "creating a queue");
  return stream;
}

void destroy_stream(Stream stream) { check(GPU(StreamDestroy)(native(stream)), "closing a queue"); }
void synchronize(Stream stream) {
  check(GPU(StreamSynchronize)(native(stream)), "work on the device");
}
void synchronize_device() { check(GPU(DeviceSynchronize)(), "work on the device"); }

bool is_idle(Stream stream) {
  const GPU(Error_t) status = GPU(StreamQuery)(native(stream));
  if (status == GPU(ErrorNotReady)) {
    forget_error();
    return false;
  }
  check(status, "work on the device");
  return true;
}

Event create_event(bool timed) {
  GPU(Event_t) event;
  check(GPU(EventCreateWithFlags)(&event, timed ? GPU(EventDefault) : GPU(EventDisableTiming)),
        "creating an event");
  return event;
}

void destroy_event(Event event) {
  check(GPU(EventDestroy)(native_event(event)), "freeing an event");
}
void record(Event event, Stream stream) {
  check(GPU(EventRecord)(native_event(event), native(stream)), "work on the device");
}
void make_wait(Stream stream, Event event) {
  check(GPU(StreamWaitEvent)(native(stream), native_event(event), 0), "work on the device");
}
void wait_for(Event event) {
  check(GPU(EventSynchronize)(native_event(event)), "work on the device");
}

double seconds_between(Event start, Event end) {
  float milliseconds;
  check(GPU(EventElapsedTime)(&milliseconds, native_event(start), native_event(end)),
        "timing a kernel");
  return milliseconds / 1e3;
}

void copy(void* target, const void* source, long bytes, Stream stream) {
  check(GPU(MemcpyAsync)(target, source, bytes, GPU(MemcpyDefault), native(stream)), "a transfer");
}

void zero(void* target, long bytes, Stream stream) {
  check(GPU(MemsetAsync)(target, 0, bytes, native(stream)), "clearing memory");
}

// A launch costs more the more bytes its arguments take.
void copy_segments(const Segment* segments, int count, detail::Completion completion,
                   Stream stream) {
  if (count <= 6) return launch_copy<6>(segments, count, completion, stream);
  launch_copy<most_segments>(segments, count, completion, stream);
}

// Only the driver API has this. Looking it up spares programs from linking the driver's library.
bool store_when_done([[maybe_unused]] volatile unsigned long* flag,
                     [[maybe_unused]] unsigned long value, [[maybe_unused]] Stream stream) {
#ifdef ACCPORT_HIP
  return false;
#else
  using Write = int (*)(Stream, volatile void*, unsigned long, unsigned);
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  static const auto write =
      reinterpret_cast<Write>(driver ? dlsym(driver, "cuStreamWriteValue64_v2") : nullptr);
  return write && write(stream, flag, value, 0) == 0;
#endif
}

void reverse_threads(bool) {}

void install(const detail::Services* variable, const detail::Services& value) {
  // A stream of its own, so that this does not wait for the program's queues.
  const Stream stream = create_stream(true);
  check(GPU(MemcpyToSymbolAsync)(static_cast<const void*>(variable), &value, sizeof value, 0,
                                 GPU(MemcpyHostToDevice), native(stream)),
        "loading the kernels");
  synchronize(stream);
  destroy_stream(stream);
}

int resident_blocks(const void* kernel, int threads) {
  int blocks;
  check(GPU(OccupancyMaxActiveBlocksPerMultiprocessor)(&blocks, kernel, threads, 0), "the launch");
  return blocks;
}

void launch(const KernelCall& call, Stream stream) {
  const auto& [kernel, geometry, arguments] = call;
  const unsigned *grid = geometry.grid, *block = geometry.block;
  const dim3 blocks(grid[0], grid[1], grid[2]), threads(block[0], block[1], block[2]);
  const unsigned bytes = geometry.shared_bytes();
  void** const values = arguments.addresses;
  check(geometry.has_wide_teams
            ? GPU(LaunchCooperativeKernel)(kernel, blocks, threads, values, bytes, native(stream))
            : GPU(LaunchKernel)(kernel, blocks, threads, values, bytes, native(stream)),
        "the launch");
}

}  // namespace accport::backend
