// The state behind a Directive. A data construct's state outlives its Directive.
#pragma once

#include <vector>

#include "accport/directive.h"
#include "device.h"
#include "item.h"
#include "trace.h"

namespace accport::runtime {

enum class Lifetime { compute, data, dynamic };

// A variable that a region writes. Up to three places may hold its current value.
struct VariableState {
  const char* name;
  char* host;  // null if it has no home
  long bytes;
  unsigned long offset;  // of the runtime's own copy, in Construct::values

  bool resolved = false, changed = false;
  Mapping* home = nullptr;
  char* cell = nullptr;  // in device memory
  char* slot = nullptr;  // in pinned memory
  bool own_is_current = false, cell_is_current = false, slot_is_current = false;
  char* lent = nullptr;  // what the next kernel may write
};

struct Construct {
  struct Wait {
    bool all;
    long queue, device;
  };

  // Device memory that was handed to the launcher.
  struct Grant {
    const void* pointer;
    Span reach;  // empty if not known
    Mapping* mapping;
    bool writable;
  };

  static Construct* acquire(const char* site);
  void recycle();
  // This thread's open data constructs, outermost first.
  static std::vector<Construct*>& data_stack();

  const char* site;
  long queue_id;
  bool finalize, if_present, finish_copies, has_launched;
  bool shares_memory;  // the host is the current device type
  Device* device;
  Queue* queue;
  std::vector<Wait> waits;
  std::vector<Item> items;
  std::vector<char*> streamed;
  std::vector<char*> attached;
  std::vector<Grant> grants;
  std::vector<Span> temporaries, scratch;  // freed by leave(), and after one launch
  std::vector<VariableState> variables;
  std::vector<char> values;
  Usage usage;
  long bytes_in, bytes_out;  // since the latest verb

  // construct.cpp
  Item& add(const char* name, HostData data, Action action);
  // Opens the device and does the waits, the first time. A Session must follow.
  SelectedDevice start();
  // Ends a verb: waits, unless the directive is asynchronous.
  void complete();
  // The same for a directive that launches nothing.
  void complete_transfers();
  bool has_copied() const { return bytes_in || bytes_out; }
  char* allocate_temporary(long bytes, const char* what);
  void count_transfer(bool to_device, const char* name, long bytes);

  // mapping.cpp
  void map_items(Lifetime lifetime);
  void unmap_items();
  void exit_items();
  void update_items();

  // lookup.cpp
  Mapping* find(const Item& wanted);
  [[noreturn]] void fail_absent(const Item& item);
  [[noreturn]] void fail_partly_present(const Item& item, const Mapping& mapping);
  bool was_mapped_empty(const Item& item);
  void check_pieces(const Item& item, const Mapping& mapping);

  // copies.cpp
  void upload(const Item& item, bool is_new = false);
  void download(const Item& item);
  void read_device(void* result, Mapping& mapping, Span host);

  // attachments.cpp
  void attach(const Item& item, Lifetime lifetime);
  void detach(const Item& item);
  void detach_slot(char* slot);

  // variables.cpp
  void adopt_variables();
  void reclaim_variables();
  void return_variables();

 private:
  void run_waits();
  void create_mappings(Lifetime lifetime);
  void create_mapping(Span span, unsigned long first, unsigned long end, Lifetime lifetime);
  void find_unmapped(Item& item, Lifetime lifetime);
  void find_for_exit(Item& item);
  void widen_to_mapping(Item& item);
  void end_unused_mappings();
  void note_if_unused(Mapping& mapping);
  Mapping* find_part(const Item& wanted);
  Mapping* named_by(const Construct& construct, const Item& wanted, bool by_name);
  bool attach_slot(char* slot, const unsigned long* words, int count, Lifetime lifetime);

  std::vector<Item*> absent_;
  std::vector<Mapping*> ending_;
};

}  // namespace accport::runtime
