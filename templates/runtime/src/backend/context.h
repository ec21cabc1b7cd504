// Switching between stacks.
#pragma once

#ifndef __x86_64__
#include <ucontext.h>
#endif

namespace accport::emulator {

#ifdef __x86_64__

// Saves only the registers that a call must keep: swapcontext also makes a system call.
extern "C" void accport_switch_stack(void** from, void* to);
asm(R"(
  .pushsection .text
  .globl accport_switch_stack
  .hidden accport_switch_stack
  .type accport_switch_stack, @function
accport_switch_stack:
  push %rbp
  push %rbx
  push %r12
  push %r13
  push %r14
  push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15
  pop %r14
  pop %r13
  pop %r12
  pop %rbx
  pop %rbp
  ret
  .size accport_switch_stack, . - accport_switch_stack
  .popsection
)");

class Context {
 public:
  // `entry` must not return. The end of the stack is aligned to 16 bytes.
  void prepare(char* stack, long bytes, void (*entry)()) {
    void** top = reinterpret_cast<void**>(stack + bytes);
    top[-1] = nullptr;
    top[-2] = reinterpret_cast<void*>(entry);
    stack_pointer_ = top - 8;
  }
  void switch_to(Context& next) { accport_switch_stack(&stack_pointer_, next.stack_pointer_); }

 private:
  void* stack_pointer_;
};

#else

class Context {
 public:
  void prepare(char* stack, long bytes, void (*entry)()) {
    getcontext(&context_);
    context_.uc_stack.ss_sp = stack;
    context_.uc_stack.ss_size = bytes;
    context_.uc_link = nullptr;
    makecontext(&context_, entry, 0);
  }
  void switch_to(Context& next) { swapcontext(&context_, &next.context_); }

 private:
  ucontext_t context_;
};

#endif

}  // namespace accport::emulator
