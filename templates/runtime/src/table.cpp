#include "table.h"

namespace accport::runtime {

Mapping* Table::overlapping(Span span) {
  const auto found = mappings_.upper_bound(span.start);
  return found != mappings_.end() && found->second.host.start < span.end ? &found->second : nullptr;
}

Mapping* Table::holding(Span span) {
  Mapping* mapping = overlapping(span);
  return mapping && mapping->host.holds(span) ? mapping : nullptr;
}

Mapping* Table::made_from(const char* base) {
  Mapping* found = nullptr;
  for (auto& [end, mapping] : mappings_) {
    if (mapping.base != base) continue;
    if (found) return nullptr;
    found = &mapping;
  }
  return found;
}

Mapping* Table::holding_device_address(const void* address) {
  for (auto& [end, mapping] : mappings_) {
    if (span_of(mapping.device, mapping.host.bytes()).holds(span_of(address, 1))) return &mapping;
  }
  return nullptr;
}

Mapping& Table::insert(Span host, const char* base, char* device, Storage storage) {
  Mapping* mapping;
  if (spare_nodes_.empty()) {
    mapping = &mappings_[host.end];
  } else {
    spare_nodes_.back().key() = host.end;
    mapping = &mappings_.insert(std::move(spare_nodes_.back())).position->second;
    spare_nodes_.pop_back();
  }
  std::vector<char> shadow = std::move(mapping->shadow);
  shadow.clear();
  *mapping = {};
  mapping->shadow = std::move(shadow);
  mapping->host = host;
  mapping->base = base;
  mapping->device = device;
  mapping->storage = storage;
  return *mapping;
}

void Table::erase(Mapping& mapping) {
  mapping.exchanged = std::vector<char>();
  spare_nodes_.push_back(mappings_.extract(mapping.host.end));
}

}  // namespace accport::runtime
