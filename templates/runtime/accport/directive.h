// The host side of a directive: its clauses, its data and its queue.
#pragma once

#include <type_traits>

#include "accport/host_data.h"
#include "accport/plan.h"
#include "accport/views.h"

namespace accport {

namespace runtime {
struct Construct;
}

enum class Use { read, write };
enum class Fill { none, zero };

namespace detail {

// Whether an object of this Fortran type may be of a longer one that extends it.
template <class T, class = void>
constexpr bool is_extensible = false;
template <class T>
constexpr bool is_extensible<T, typename T::Extensible> = true;

}  // namespace detail

// One execution of one directive. Give it the queue, then the clauses, then call a verb.
class Directive {
 public:
  explicit Directive(const char* site);
  Directive(const Directive&) = delete;
  Directive& operator=(const Directive&) = delete;
  ~Directive();

  // Makes this device the thread's current one for as long as the directive lasts.
  void use_device(long number);
  void async();
  void async(long queue);
  void wait();
  void wait(long queue);
  void wait(long queue, long device);
  void wait_device(long device);
  void finalize();
  void if_present();
  // Completes asynchronous copies to the host before the verb returns.
  void finish_copies();

  void copy(const char* name, HostData data, Fill fill = Fill::none);
  void copyin(const char* name, HostData data, Fill fill = Fill::none);
  void copyout(const char* name, HostData data, Fill fill = Fill::none);
  void create(const char* name, HostData data, Fill fill = Fill::none);
  void present(const char* name, HostData data);
  void no_create(const char* name, HostData data);
  void attach(const char* name, HostData data);
  void detach(const char* name, HostData data);
  void release(const char* name, HostData data);
  // The clause before this call copies or releases its data however many others hold it.
  void always();
  void update_host(const char* name, HostData data);
  void update_device(const char* name, HostData data);
  // Linked data gets its device copy from a later data clause.
  void link(const char*, HostData) {}
  // Data with no clause: used where it is present, and copied otherwise.
  void implicit(const char* name, HostData data, Use use);
  void implicit(const char* name, HostData data, Use use, Part part);
  // The kernels touch each element about once, so a small copy may stay in host memory.
  void streamed(HostData data);

  void enter();
  void leave();
  // The same, but waits only for copies. A later leave() or end_data() waits for the kernels.
  void leave_running();
  // Or only if they are known to be brief; the program's clocks then wait for them.
  void leave_running_if_brief();
  void begin_data();
  void skip_data();
  void enter_data();
  void exit_data();
  void update();
  void run_waits();

  void declare(const char* key, HostData data, const long* lower = nullptr);
  void undeclare(const char* key, HostData data);
  Registered registered(const char* key);
  // These stand before and after a statement that may give the variables of their clauses other
  // storage. Without finalize(), the old storage may come back in a later one.
  void watch();
  void follow();

  // What stands for host data on the device, between enter() and leave().
  template <class T>
  T* pointer(const char* name, HostData data) {
    return address<T>(name, data, nullptr);
  }
  template <class T, int R>
  View<T, R> array(const char* name, HostData data, const Lower<R>& lower) {
    return {address<T>(name, data, lower.values), shape_of(name, data, lower, true)};
  }
  template <class T, int R>
  Strided<T, R> strided(const char* name, HostData data, const Lower<R>& lower) {
    return {address<T>(name, data, lower.values), shape_of(name, data, lower, false)};
  }

  // The same for data whose address is already the device's.
  template <class T>
  T* device_pointer(HostData data) {
    return static_cast<T*>(program_address(data));
  }
  template <class T, int R>
  View<T, R> device_array(HostData data, const Lower<R>& lower) {
    return device_array<T, R>("a deviceptr array", data, lower);
  }
  template <class T, int R>
  View<T, R> device_array(const char* name, HostData data, const Lower<R>& lower) {
    return {device_pointer<T>(data), shape_of(name, data, lower, true)};
  }
  template <class T, int R>
  Strided<T, R> device_strided(HostData data, const Lower<R>& lower) {
    return device_strided<T, R>("a deviceptr array", data, lower);
  }
  template <class T, int R>
  Strided<T, R> device_strided(const char* name, HostData data, const Lower<R>& lower) {
    return {device_pointer<T>(data), shape_of(name, data, lower, false)};
  }

  // Device memory that lasts until leave(), filled from `host` if that is given.
  template <class T>
  T* temporary(long count, const T* host = nullptr) {
    return static_cast<T*>(allocate(count, sizeof(T), host));
  }
  template <class T>
  T* firstprivate(HostData data) {
    return static_cast<T*>(private_copy(data));
  }
  template <class T, int R>
  View<T, R> firstprivate_array(HostData data, const Lower<R>& lower) {
    return {firstprivate<T>(data), host_shape<R>(data, lower)};
  }

  // The device's value if the variable is present, and the host's otherwise.
  template <class T>
  T value(const T* host) {
    T result{};
    if (host) read(&result, host, sizeof(T));
    return result;
  }

  // Gives a host variable the host's form of a pointer that the region has changed.
  void return_pointer(void* variable, const void* pointer);

  // True if two pointers from this directive surely reach different storage.
  bool disjoint(const void* first, const void* second);

  // About how many elements the data behind such a pointer has; `many` if that is not known.
  template <class T>
  long elements_behind(const T* pointer) {
    const long bytes = bytes_behind(pointer);
    return bytes ? bytes / long(sizeof(T)) : many;
  }

  // Says, once for each directive, that a loop runs on one thread because its arrays overlap.
  void note_overlap();

  // Defined in accport/launch.h.
  template <class... Parameters, class... Arguments>
  void launch(void (*kernel)(Parameters...), const Launch& launch, Arguments... arguments);

  runtime::Construct& construct() { return *construct_; }

 private:
  template <class T>
  T* address(const char* name, HostData data, const long* lower) {
    using Sized = std::conditional_t<std::is_void_v<T>, char, T>;
    const bool may_be_longer = detail::is_extensible<T> && !lower;
    return static_cast<T*>(
        address_of(name, data, lower, sizeof(Sized), may_be_longer, !std::is_const_v<T>));
  }

  template <int R>
  Shape<R> shape_of(const char* name, HostData data, const Lower<R>& lower, bool unit) {
    long extents[R], strides[R];
    measure(name, data, R, unit, extents, strides);
    Shape<R> shape{};
    for (int d = 0; d < R; d++) shape.set(d, lower.values[d], extents[d], strides[d]);
    return shape;
  }

  static void* base_of(HostData data);
  void* program_address(HostData data);
  void* address_of(const char* name, HostData data, const long* lower, long element_bytes,
                   bool may_be_longer, bool writable);
  void measure(const char* name, HostData data, int rank, bool unit, long* extents, long* strides);
  void* allocate(long count, long element_bytes, const void* host);
  void* private_copy(HostData data);
  long bytes_behind(const void* pointer);
  void read(void* result, const void* host, long bytes);

  runtime::Construct* construct_;
  bool has_own_device_ = false;
  long outer_device_ = 0;
};

namespace detail {

// A Scalar without its type.
class Variable {
 public:
  Variable(Directive& directive, const char* name, void* host, long bytes);

  void get(void* value) const;
  void set(const void* value) const;
  void* device() const;
  void* result() const;
  // Copies the value if the host has it without waiting.
  bool peek(void* value) const;

 private:
  runtime::Construct& construct_;
  int index_;
};

template <class Op, class T, class Target>
struct ReductionRequest;

}  // namespace detail

// A variable that a region writes. Its value moves only when the other side needs it, and leave()
// takes it home: to its device copy if it is present, else to the host variable.
template <class T>
class Scalar {
 public:
  Scalar(Directive& directive, const char* name, T* host)
      : variable_(directive, name, host, sizeof(T)) {}
  explicit Scalar(Directive& directive) : Scalar(directive, "a temporary", nullptr) {}

  T get() const {
    T value;
    variable_.get(&value);
    return value;
  }
  void set(const T& value) const { variable_.set(&value); }

  // Arguments for the next launch only. The kernel may read and write device(); it may only store
  // to result(), which can be host memory.
  T* device() const { return static_cast<T*>(variable_.device()); }
  T* result() const { return static_cast<T*>(variable_.result()); }
  template <class Op>
  detail::ReductionRequest<Op, T, detail::Variable> reduction() const {
    return {variable_};
  }

 private:
  detail::Variable variable_;
};

// A static object whose function runs on each device before that device is next used.
struct Startup {
  explicit Startup(void (*hook)());
};

constexpr long any_device = -1;

void end_data();
bool on_device();

// `type` is spelled as in a device_type clause; null means the current type.
void init_device(const char* type, long number);
void shutdown_device(const char* type, long number);
void set_device(const char* type, long number);
void set_default_queue(long queue);

}  // namespace accport
