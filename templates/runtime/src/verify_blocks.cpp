// Knows where the host's blocks end: static variables from the program's symbol table, unless that
// is stripped, and allocations from the calls that a verifying link sends here.
#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

#include "failure.h"
#include "item.h"
#include "verify.h"

namespace accport::runtime {

namespace {

struct StaticVariable {
  Span span;
  const char* name;
};

dl_phdr_info executable() {
  dl_phdr_info first = {};
  const auto take = [](dl_phdr_info* object, size_t, void* result) {
    *static_cast<dl_phdr_info*>(result) = *object;
    return 1;
  };
  dl_iterate_phdr(take, &first);
  return first;
}

// By their ends.
std::map<char*, StaticVariable> read_static_variables() {
  std::map<char*, StaticVariable> variables;
  const int file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
  if (file < 0) return variables;
  void* const mapped = mmap(nullptr, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (mapped == MAP_FAILED) return variables;
  const ElfW(Addr) shift = executable().dlpi_addr;
  const char* const image = static_cast<const char*>(mapped);
  const auto& header = *reinterpret_cast<const ElfW(Ehdr)*>(image);
  const auto* const sections = reinterpret_cast<const ElfW(Shdr)*>(image + header.e_shoff);
  for (int s = 0; s < header.e_shnum; s++) {
    if (sections[s].sh_type != SHT_SYMTAB) continue;
    const auto* const symbols = reinterpret_cast<const ElfW(Sym)*>(image + sections[s].sh_offset);
    const char* const names = image + sections[sections[s].sh_link].sh_offset;
    for (unsigned long i = 0; i < sections[s].sh_size / sizeof *symbols; i++) {
      const auto& symbol = symbols[i];
      if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT || !symbol.st_size) continue;
      const Span span = span_of(reinterpret_cast<char*>(shift + symbol.st_value), symbol.st_size);
      variables[span.end] = {span, names + symbol.st_name};
    }
  }
  return variables;
}

const StaticVariable* static_variable_of(const char* address) {
  static const auto& variables = *new auto(read_static_variables());
  const auto next = variables.upper_bound(const_cast<char*>(address));
  return next != variables.end() && next->second.span.start <= address ? &next->second : nullptr;
}

// The program's live allocations.
struct Allocations {
  std::mutex mutex;
  std::map<char*, char*> ends;  // by their starts
};

Allocations& allocations() {
  static auto& once = *new Allocations;
  return once;
}

// With a static C++ library, the table's own allocations come here too.
__thread bool is_in_table;

template <class Step>
void with_allocations(Step step) {
  if (!is_verifying || std::exchange(is_in_table, true)) return;
  {
    const std::lock_guard lock(allocations().mutex);
    step(allocations().ends);
  }
  is_in_table = false;
}

void* allocated(void* address, size_t bytes) {
  if (!address) return address;
  const Span block = span_of(address, bytes);
  with_allocations([&](auto& ends) {
    // A library may have freed what was here.
    auto first = ends.lower_bound(block.start);
    if (first != ends.begin() && std::prev(first)->second > block.start) --first;
    ends.erase(first, ends.lower_bound(block.end));
    ends[block.start] = block.end;
  });
  return address;
}

void* freed(void* address) {
  with_allocations([&](auto& ends) { ends.erase(static_cast<char*>(address)); });
  return address;
}

}  // namespace

long offset_in_executable(const char* address) {
  const dl_phdr_info own = executable();
  const unsigned long offset = reinterpret_cast<unsigned long>(address) - own.dlpi_addr;
  const auto holds = [&](const auto& segment) {
    return segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz;
  };
  return std::any_of(own.dlpi_phdr, own.dlpi_phdr + own.dlpi_phnum, holds) ? offset : 0;
}

Span host_block_of(const char* address) {
  if (const StaticVariable* variable = static_variable_of(address)) return variable->span;
  Span block = {};
  with_allocations([&](auto& ends) {
    auto next = ends.upper_bound(const_cast<char*>(address));
    if (next != ends.begin() && (--next)->second > address) block = {next->first, next->second};
  });
  return block;
}

void check_host_bounds(const Item& item) {
  const Span span = item.section.span(), block = host_block_of(span.start);
  if (!block.start || block.end >= span.end) return;
  const StaticVariable* const variable = static_variable_of(span.start);
  const std::string what =
      variable ? formatted("'%.*s'", int(strcspn(variable->name, ".")), variable->name)
               : formatted("its allocation of %ld bytes", block.bytes());
  const std::string text = formatted("%s runs %ld bytes past the end of %s", describe(item).c_str(),
                                     span.end - block.end, what.c_str());
  if (item.data.c && item.data.c->kind == accport_is_slice) {
    report_difference(current_site, text + "; a C subarray is [start:length]", {});
  }
  // Old programs declare arguments larger than they are, and lay COMMON blocks out in many ways.
  if (!variable) report_mistake(current_site, "overrun", item.name, text);
}

}  // namespace accport::runtime

using accport::runtime::allocated;
using accport::runtime::freed;

// For the linker's --wrap. The definitions are weak, because a program may wrap these itself.
#define ACCPORT_WRAPS(result, name, ...)                              \
  extern "C" __attribute__((weak)) result __real_##name(__VA_ARGS__); \
  extern "C" __attribute__((weak)) result __wrap_##name(__VA_ARGS__)

ACCPORT_WRAPS(void*, malloc, size_t bytes) { return allocated(__real_malloc(bytes), bytes); }
ACCPORT_WRAPS(void*, calloc, size_t count, size_t bytes) {
  return allocated(__real_calloc(count, bytes), count * bytes);
}
ACCPORT_WRAPS(void*, realloc, void* old, size_t bytes) {
  return allocated(__real_realloc(freed(old), bytes), bytes);
}
ACCPORT_WRAPS(void*, aligned_alloc, size_t alignment, size_t bytes) {
  return allocated(__real_aligned_alloc(alignment, bytes), bytes);
}
ACCPORT_WRAPS(int, posix_memalign, void** result, size_t alignment, size_t bytes) {
  const int error = __real_posix_memalign(result, alignment, bytes);
  if (!error) allocated(*result, bytes);
  return error;
}
ACCPORT_WRAPS(void, free, void* address) { __real_free(freed(address)); }
