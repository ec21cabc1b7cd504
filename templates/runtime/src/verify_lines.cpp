// Says where in its source the program is, if it has line tables and addr2line is installed.
#include <execinfo.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "verify.h"

namespace accport::runtime {

std::vector<std::string> source_lines(const void* instruction) {
  void* frames[64];
  void** const end = frames + backtrace(frames, std::size(frames));
  std::string offsets;
  for (void** frame = instruction ? std::find(frames, end, instruction) : frames; frame != end;
       frame++) {
    // A return address follows its call.
    const char* const address = static_cast<char*>(*frame) - (*frame != instruction);
    if (const long offset = offset_in_executable(address)) offsets += formatted(" %lx", offset);
  }
  const std::string command =
      formatted("addr2line -f -i -e /proc/%d/exe%s 2>/dev/null", int(getpid()), offsets.c_str());
  FILE* const answers = offsets.empty() ? nullptr : popen(command.c_str(), "r");
  std::vector<std::string> places;
  if (!answers) return places;
  for (char function[1024], line[1024];
       fgets(function, sizeof function, answers) && fgets(line, sizeof line, answers);) {
    const char* const colon = strrchr(line, ':');
    const long number = colon ? atol(colon + 1) : 0;
    const bool starts_fortran =
        !strcmp(function, "main\n") && !places.empty() && !strstr(line, ".c:");
    // The system's headers have inline functions, such as a checking printf.
    if (!number || starts_fortran || strstr(line, "/usr/include/") == line) continue;
    const char* const name = strrchr(line, '/') ? strrchr(line, '/') + 1 : line;
    places.push_back(formatted("%.*s:%ld", int(colon - name), name, number));
  }
  pclose(answers);
  return places;
}

std::string callers() {
  constexpr unsigned long most_shown = 8;
  const std::vector<std::string> places = source_lines(nullptr);
  std::string text;
  for (unsigned long i = 1; i < places.size() && i <= most_shown; i++) {
    text += (i == 1 ? "called from " : ", from ") + places[i];
  }
  return text;
}

}  // namespace accport::runtime
