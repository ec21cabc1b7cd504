// The present table: which host memory has a copy on one device.
#pragma once

#include <map>
#include <vector>

#include "pool.h"
#include "section.h"

namespace accport::runtime {

// A pointer or descriptor in mapped data whose device copy refers to device memory.
struct Attachment {
  long count;
  std::vector<unsigned long> words;
};

// A device copy keeps its host address's place in 16 bytes, and so the alignment of its members.
inline long padding_of(Span host) { return reinterpret_cast<unsigned long>(host.start) % 16; }

enum class Storage { device, pinned, program };

struct Mapping {
  Span host;
  char* device;
  const char* base;  // the pointer or array that the clause subscripted
  const char *name, *site;
  Storage storage;
  long structured, dynamic;
  bool permanent;  // made by declare or acc_map_data, so no count can end it
  bool ending;

  // The sections that were copied, if they leave gaps in `host`.
  std::vector<Section> pieces;
  std::map<char*, Attachment> attachments;

  // The device's bytes, kept for small mappings until device code may have changed them.
  std::vector<char> shadow;
  bool escaped;  // its device address is known to code that the runtime does not see

  // In a verifying build: each byte as it was when last copied either way.
  std::vector<char> exchanged;
  // There too: it starts out as `unwritten_word`, with `guard` bytes of `guard_word` on each side.
  long guard;
  unsigned unwritten_word, guard_word;

  // The asynchronous queues that have used it, one bit each, and the latest such use.
  unsigned long users;
  Ticket last_use;

  // The address need not lie inside the mapping.
  char* device_of(const void* address) const {
    return reinterpret_cast<char*>(
        reinterpret_cast<unsigned long>(device) +
        (reinterpret_cast<unsigned long>(address) - reinterpret_cast<unsigned long>(host.start)));
  }
  bool is_unused() const { return structured == 0 && dynamic == 0 && !permanent; }
  void escape() {
    escaped = true;
    shadow.clear();
  }
};

class Table {
 public:
  // The lowest mapping that overlaps the span.
  Mapping* overlapping(Span span);
  Mapping* holding(Span span);
  // The only mapping that was made by subscripting `base`.
  Mapping* made_from(const char* base);
  Mapping* holding_device_address(const void* address);

  Mapping& insert(Span host, const char* base, char* device, Storage storage);
  void erase(Mapping& mapping);

 private:
  using Mappings = std::map<char*, Mapping>;

  Mappings mappings_;  // by the end of the host span
  std::vector<Mappings::node_type> spare_nodes_;
};

}  // namespace accport::runtime
