// Finds the size of a static variable in the program's own symbol table, unless that is stripped.
#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>

#include "failure.h"
#include "item.h"
#include "verify.h"

namespace accport::runtime {

namespace {

struct StaticVariable {
  Span span;
  const char* name;
};

// By their ends.
std::map<char*, StaticVariable> read_static_variables() {
  std::map<char*, StaticVariable> variables;
  const int file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
  if (file < 0) return variables;
  void* const mapped = mmap(nullptr, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (mapped == MAP_FAILED) return variables;
  ElfW(Addr) shift = 0;
  const auto take_first = [](dl_phdr_info* object, size_t, void* result) {
    *static_cast<ElfW(Addr)*>(result) = object->dlpi_addr;
    return 1;
  };
  dl_iterate_phdr(take_first, &shift);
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

}  // namespace

void check_static_bounds(const Item& item) {
  if (!item.data.c || item.data.c->kind != accport_is_slice) return;
  static const auto& variables = *new auto(read_static_variables());
  const Span span = item.section.span();
  const auto next = variables.upper_bound(span.start);
  if (next == variables.end() || next->second.span.start > span.start) return;
  if (next->first >= span.end) return;
  const char* const name = next->second.name;
  fail("%s runs %ld bytes past the end of '%.*s'; a C subarray is [start:length]",
       describe(item).c_str(), span.end - next->first, int(strcspn(name, ".")), name);
}

}  // namespace accport::runtime
