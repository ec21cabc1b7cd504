#include "selection.h"

#include <strings.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstring>

#include "accport/directive.h"
#include "failure.h"
#include "settings.h"
#include "verify.h"

namespace accport::runtime {

namespace {

constexpr long unchosen = -1;
constexpr long default_queue = 0;

// A thread that has made no choice follows the main thread, as OpenMP threads in an MPI rank
// expect.
class Choice {
 public:
  long get(long own) const { return own != unchosen ? own : main_thread_.load(); }
  void set(long& own, long value) {
    own = value;
    if (syscall(SYS_gettid) == getpid()) main_thread_ = value;
  }

 private:
  std::atomic<long> main_thread_{unchosen};
};

std::atomic<bool> any_opened;
Choice host_choice, number_choice;
__thread long chosen_host = unchosen, chosen_number = unchosen;
__thread long chosen_queue = default_queue;

struct Machine {
  const char* why_none = "";
  const int count = backend::count_devices(&why_none);
  // The second half serves compute constructs while the host is current.
  std::vector<std::atomic<Device*>> open = std::vector<std::atomic<Device*>>(2 * count);
  std::vector<backend::Description> descriptions = std::vector<backend::Description>(count);
  std::vector<Device*> closed;  // kept, because an open data construct may still point to one
  std::mutex mutex;
};

Machine& machine() {
  static Machine& once = *new Machine;
  return once;
}

struct Hooks {
  std::mutex mutex;
  std::vector<void (*)()> all;
  std::atomic<unsigned long> count{0};
};

Hooks& hooks() {
  static Hooks& once = *new Hooks;
  return once;
}

acc_device_t own_type() {
  return backend::traits.is_radeon ? acc_device_radeon : acc_device_nvidia;
}

// acc_device_nvidia names the target's devices whoever made them, so that programs move unchanged.
bool is_accelerator(acc_device_t type) {
  return type == acc_device_not_host || type == acc_device_nvidia ||
         (type == acc_device_radeon && backend::traits.serves_radeon);
}

acc_device_t type_named(const char* name) {
  static const struct {
    const char* name;
    acc_device_t type;
  } names[] = {{"host", acc_device_host},         {"multicore", acc_device_host},
               {"default", acc_device_default},   {"*", acc_device_current},
               {"not_host", acc_device_not_host}, {"gpu", acc_device_not_host},
               {"nvidia", acc_device_nvidia},     {"radeon", acc_device_radeon}};
  if (!name) return acc_device_current;
  const char* bare = strncasecmp(name, "acc_device_", 11) == 0 ? name + 11 : name;
  for (const auto& known : names) {
    if (strcasecmp(bare, known.name) == 0) return known.type;
  }
  fail("'%s' is not a device type; use nvidia, radeon, not_host, host or default", name);
}

[[noreturn]] void fail_for_type(int type) {
  fail("this program was built for %s devices, and device type %d is not one of them",
       backend::traits.vendor, type);
}

bool is_host_default() {
  static const bool host = [] {
    const acc_device_t type = type_named(settings().device_type);
    if (type == acc_device_radeon && !is_accelerator(type)) fail_for_type(type);
    return type == acc_device_host;
  }();
  return host;
}

// Leaves acc_device_host, acc_device_not_host, or acc_device_none for a type that is not here.
acc_device_t kind_of(acc_device_t type) {
  if (settings().host_only || type == acc_device_host) return acc_device_host;
  if (type == acc_device_current) return is_host_current() ? acc_device_host : acc_device_not_host;
  if (type == acc_device_default) return is_host_default() ? acc_device_host : acc_device_not_host;
  return is_accelerator(type) ? acc_device_not_host : acc_device_none;
}

bool means_host(acc_device_t type) {
  if (kind_of(type) == acc_device_none) fail_for_type(type);
  return kind_of(type) == acc_device_host;
}

long current_number() {
  const long chosen = number_choice.get(chosen_number);
  if (chosen != unchosen) return chosen;
  if (settings().device_number >= 0) return settings().device_number;
  return settings().local_rank > 0 && machine().count ? settings().local_rank % machine().count : 0;
}

long checked(long number) {
  if (machine().count == 0) fail("no %s device: %s", backend::traits.vendor, machine().why_none);
  if (number < 0 || number >= machine().count) {
    fail("there is no device %ld; the devices are numbered from 0 to %d", number,
         machine().count - 1);
  }
  return number;
}

std::atomic<Device*>& slot_of(long number) {
  return machine().open[checked(number) + (is_host_current() ? machine().count : 0)];
}

// A hook runs directives, so its device must be current meanwhile.
void run_hooks(Device& device) {
  const Session session(device);
  if (device.running_hooks) return;
  device.running_hooks = true;
  const long number = std::exchange(chosen_number, device.number);
  const char* const site = current_site;
  for (; device.hooks_run < hooks().count; device.hooks_run++) {
    std::unique_lock lock(hooks().mutex);
    const auto hook = hooks().all[device.hooks_run];
    lock.unlock();
    hook();
  }
  current_site = site;
  chosen_number = number;
  device.running_hooks = false;
}

void close_device(long number) {
  for (long slot : {number, number + machine().count}) {
    Device* const device = machine().open[slot].exchange(nullptr);
    if (!device) continue;
    Session(*device)->close();
    const std::lock_guard lock(machine().mutex);
    machine().closed.push_back(device);
  }
}

const backend::Description& description_of(long number) {
  const std::lock_guard lock(machine().mutex);
  backend::Description& description = machine().descriptions[number];
  if (description.memory == 0) description = backend::describe(number);
  return description;
}

bool names_accelerator(int number, acc_device_t type) {
  return kind_of(type) == acc_device_not_host && number >= 0 && number < machine().count;
}

void choose_device(acc_device_t type, long number) {
  const bool host = means_host(type);
  host_choice.set(chosen_host, host);
  if (!host && number != any_device) number_choice.set(chosen_number, checked(number));
  reselect();
}

}  // namespace

void reselect() {
  if (!is_host_current() && machine().count > 1) backend::select(checked(current_number()));
}

long override_device(long number) {
  return is_host_current() ? chosen_number : std::exchange(chosen_number, checked(number));
}

void restore_device(long outer) {
  chosen_number = outer;
  reselect();
}

bool is_host_current() {
  if (settings().host_only) return true;
  const long chosen = host_choice.get(chosen_host);
  return chosen == unchosen ? is_host_default() : chosen;
}

Device& numbered_device(long number) {
  std::atomic<Device*>& slot = slot_of(number);
  if (!slot) {
    const std::lock_guard lock(machine().mutex);
    if (!slot) slot = new Device(number);
    any_opened = true;
  }
  Device& device = *slot;
  if (device.hooks_run < hooks().count) run_hooks(device);
  return device;
}

Device& current_device() { return numbered_device(current_number()); }

Device* device_if_open(long number) {
  if (is_host_current() || machine().count == 0) return nullptr;
  return slot_of(number == any_device ? current_number() : number);
}

std::vector<Device*> open_devices() {
  std::vector<Device*> devices;
  if (!any_opened) return devices;
  for (Device* device : machine().open) {
    if (device) devices.push_back(device);
  }
  return devices;
}

long queue_id(long async) {
  if (async == acc_async_noval) return chosen_queue;
  if (async == acc_async_default) return default_queue;
  if (async < 0 && async != acc_async_sync) fail("%ld is not a valid async argument", async);
  return async;
}

}  // namespace accport::runtime

namespace accport {

using namespace runtime;

Startup::Startup(void (*hook)()) {
  const std::lock_guard lock(hooks().mutex);
  hooks().all.push_back(hook);
  hooks().count++;
}

bool on_device() { return !is_host_current(); }

void init_device(const char* type, long number) {
  current_site = "init directive";
  acc_init_device(number, type_named(type));
}

void shutdown_device(const char* type, long number) {
  current_site = "shutdown directive";
  acc_shutdown_device(number, type_named(type));
}

void set_device(const char* type, long number) {
  current_site = "set directive";
  choose_device(type_named(type), number < 0 ? any_device : number);
}

void set_default_queue(long queue) { chosen_queue = queue_id(queue); }

}  // namespace accport

using namespace accport::runtime;

int accport_on_device(void) { return accport::on_device(); }

int acc_get_num_devices(acc_device_t type) {
  const acc_device_t kind = kind_of(type);
  return kind == acc_device_not_host ? machine().count : kind == acc_device_host;
}

void acc_set_device_type(acc_device_t type) {
  current_site = __func__;
  choose_device(type, accport::any_device);
}

acc_device_t acc_get_device_type(void) {
  if (is_verifying) note_probe(__func__);
  if (is_host_current()) return acc_device_host;
  return machine().count ? own_type() : acc_device_none;
}

void acc_set_device_num(int number, acc_device_t type) {
  current_site = __func__;
  if (number < 0) number_choice.set(chosen_number, unchosen);
  choose_device(type == acc_device_none ? acc_device_current : type,
                number < 0 ? accport::any_device : number);
}

int acc_get_device_num(acc_device_t type) {
  const acc_device_t kind = kind_of(type);
  return kind == acc_device_not_host ? current_number() : kind == acc_device_host ? 0 : -1;
}

size_t acc_get_property(int number, acc_device_t type, acc_device_property_t property) {
  current_site = __func__;
  if (is_verifying) note_probe(__func__);
  if (property == acc_property_shared_memory_support) return kind_of(type) == acc_device_host;
  if (!names_accelerator(number, type)) return 0;
  if (property == acc_property_memory) return description_of(number).memory;
  if (property != acc_property_free_memory) return 0;
  const long bytes = Session(numbered_device(number))->free_memory();
  reselect();
  return bytes;
}

size_t acc_get_memory(void) {
  const acc_device_t type = acc_get_device_type();
  return acc_get_property(acc_get_device_num(type), type, acc_property_memory);
}

size_t acc_get_free_memory(void) {
  const acc_device_t type = acc_get_device_type();
  return acc_get_property(acc_get_device_num(type), type, acc_property_free_memory);
}

const char* acc_get_property_string(int number, acc_device_t type, acc_device_property_t property) {
  current_site = __func__;
  if (kind_of(type) == acc_device_host) return property == acc_property_name ? "host" : nullptr;
  if (!names_accelerator(number, type)) return nullptr;
  if (property == acc_property_name) return description_of(number).name;
  if (property == acc_property_driver) return description_of(number).driver;
  return property == acc_property_vendor ? accport::backend::traits.vendor : nullptr;
}

void acc_init(acc_device_t type) { acc_init_device(accport::any_device, type); }

// The device also becomes current, as with the init directive.
void acc_init_device(int number, acc_device_t type) {
  current_site = "init";
  choose_device(type, number < 0 ? accport::any_device : number);
  if (!is_host_current()) current_device();
}

void acc_shutdown(acc_device_t type) { acc_shutdown_device(accport::any_device, type); }

void acc_shutdown_device(int number, acc_device_t type) {
  current_site = "shutdown";
  if (means_host(type)) return;
  if (number >= 0) close_device(checked(number));
  for (int each = 0; number < 0 && each < machine().count; each++) close_device(each);
  reselect();
}

int acc_on_device(acc_device_t type) { return type == acc_device_host || type == acc_device_none; }

int acc_get_default_async(void) { return chosen_queue; }

void acc_set_default_async(int async) {
  current_site = __func__;
  accport::set_default_queue(async);
}
