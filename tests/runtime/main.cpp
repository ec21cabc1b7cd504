// Runs the checks of one host thread, or the case that the argument names.
#include "check.h"

int main(int count, char** arguments) {
  using namespace accport::generated;
  if (count > 1) {
    provoke(arguments[1]);
  } else {
    test_data();
    test_kernels();
    test_queues();
  }
  puts("ok");
}
