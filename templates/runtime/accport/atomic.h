// Atomic operations on any scalar or Complex. All but atomic_read return the old value.
#pragma once

#include "accport/basics.h"
#include "accport/stop.h"

namespace accport {

namespace detail {

template <class T, class Change>
ACCPORT_BOTH T update_alone(T& target, Change change) {
  const T old = target;
  target = change(old);
  return old;
}

template <class T>
constexpr bool is_one_word = sizeof(T) == alignof(T) && sizeof(T) <= 8;

#ifdef ACCPORT_GPU_CODE

// Atomic instructions cannot reach a thread's own variables, and need not.
ACCPORT_DEVICE bool is_private(const void* address) {
#ifdef ACCPORT_HIP
  return __builtin_amdgcn_is_private((const __attribute__((address_space(0))) void*)address);
#else
  return __isLocal(address);
#endif
}

// The same address. nvcc would warn about atomics on local memory in branches that are never taken.
template <class Word>
ACCPORT_DEVICE Word* shared_word(void* address) {
#ifdef ACCPORT_CUDA
  const bool in_block = __isShared(address);
  size_t offset = in_block ? __cvta_generic_to_shared(address) : __cvta_generic_to_global(address);
  asm("" : "+l"(offset));
  address = in_block ? __cvta_shared_to_generic(offset) : __cvta_global_to_generic(offset);
#endif
  return static_cast<Word*>(address);
}

// Works on the aligned word around the target, which may be narrower.
template <class T, class Change>
ACCPORT_DEVICE T update_by_swapping(T& target, Change change) {
  using Word = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
  using Bits = WordOf<sizeof(T)>;
  const unsigned offset = sizeof(T) < 4 ? reinterpret_cast<unsigned long>(&target) % 4 : 0;
  Word* const word = shared_word<Word>(reinterpret_cast<char*>(&target) - offset);
  const Word mask = Word(Bits(~0ull)) << 8 * offset;
  for (Word seen = load_fresh(word);;) {
    Bits bits = Bits(seen >> 8 * offset);
    T old;
    __builtin_memcpy(&old, &bits, sizeof(T));
    const T changed = change(old);
    __builtin_memcpy(&bits, &changed, sizeof(T));
    const Word found = atomicCAS(word, seen, (seen & ~mask) | Word(bits) << 8 * offset);
    if (found == seen) return old;
    seen = found;
  }
}

// The lanes of an AMD wavefront run in step, so none may leave a lock's loop before the others.
ACCPORT_DEVICE bool keep_trying(bool unfinished) {
#ifdef ACCPORT_HIP
  return __any(unfinished);
#else
  return unfinished;
#endif
}

template <class T, class Change>
ACCPORT_DEVICE T update_under_lock(T& target, Change change) {
  unsigned* const lock =
      services.locks + 1 + reinterpret_cast<unsigned long>(&target) / sizeof(T) % (lock_count - 1);
  T old{};
  for (bool done = false; keep_trying(!done);) {
    if (!done && atomicCAS(lock, 0u, 1u) == 0) {
      __threadfence();
      old = load_fresh(&target);
      target = change(old);
      __threadfence();
      atomicExch(lock, 0u);
      done = true;
    }
  }
  return old;
}

// The type that the hardware's instructions take for an integer T.
template <class T>
using Native = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;

template <class T>
constexpr bool is_wide_integer = std::is_integral_v<T> && sizeof(T) >= 4;

#elif defined(ACCPORT_MULTICORE)

inline bool wide_update_lock;

template <class T, class Change>
T update_among_cores(T& target, Change change) {
  T old;
  if constexpr (is_one_word<T>) {
    __atomic_load(&target, &old, __ATOMIC_RELAXED);
    for (T changed = change(old); !__atomic_compare_exchange(&target, &old, &changed, true,
                                                             __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);) {
      changed = change(old);
    }
  } else {
    while (__atomic_test_and_set(&wide_update_lock, __ATOMIC_ACQUIRE)) {
    }
    old = update_alone(target, change);
    __atomic_clear(&wide_update_lock, __ATOMIC_RELEASE);
  }
  return old;
}

#endif

}  // namespace detail

// Replaces the target by `change(old value)`.
template <class T, class Change>
ACCPORT_BOTH T atomic_update(T& target, Change change) {
#ifdef ACCPORT_GPU_CODE
  if (!detail::is_private(&target)) {
    if constexpr (detail::is_one_word<T>) {
      return detail::update_by_swapping(target, change);
    } else {
      return detail::update_under_lock(target, change);
    }
  }
#endif
#ifdef ACCPORT_MULTICORE
  return detail::update_among_cores(target, change);
#else
  return detail::update_alone(target, change);
#endif
}

template <class T>
ACCPORT_BOTH T atomic_read(const T& target) {
#if defined(ACCPORT_GPU_CODE) || defined(ACCPORT_MULTICORE)
  if constexpr (!detail::is_one_word<T>) {
    return atomic_update(const_cast<T&>(target), [](T old) { return old; });
  } else
#endif
  {
#ifdef ACCPORT_MULTICORE
    T value;
    __atomic_load(&target, &value, __ATOMIC_ACQUIRE);
    return value;
#else
    return detail::load_fresh(&target);
#endif
  }
}

// Uses `instruction` on the target as a `Word` if `condition` says that the hardware has it.
#ifdef ACCPORT_GPU_CODE
#define ACCPORT_TRY_INSTRUCTION(condition, instruction, Word)                 \
  if constexpr (condition) {                                                  \
    if (!detail::is_private(&target)) {                                       \
      return T(instruction(detail::shared_word<Word>(&target), Word(value))); \
    }                                                                         \
  }
#else
#define ACCPORT_TRY_INSTRUCTION(condition, instruction, Word)
#endif

template <class T>
ACCPORT_BOTH T atomic_write(T& target, detail::Same<T> value) {
  ACCPORT_TRY_INSTRUCTION(detail::is_wide_integer<T>, atomicExch, detail::Native<T>)
  return atomic_update(target, [=](T) { return value; });
}

template <class T>
ACCPORT_BOTH T atomic_add(T& target, detail::Same<T> value) {
  ACCPORT_TRY_INSTRUCTION(detail::is_wide_integer<T>, atomicAdd, detail::Native<T>)
  ACCPORT_TRY_INSTRUCTION(std::is_floating_point_v<T>, atomicAdd, T)
  return atomic_update(target, [=](T old) { return T(old + value); });
}

template <class T>
ACCPORT_BOTH T atomic_max(T& target, detail::Same<T> value) {
  ACCPORT_TRY_INSTRUCTION(std::is_integral_v<T> && sizeof(T) == 4, atomicMax, T)
  return atomic_update(target, [=](T old) { return accport::max(old, value); });
}

template <class T>
ACCPORT_BOTH T atomic_min(T& target, detail::Same<T> value) {
  ACCPORT_TRY_INSTRUCTION(std::is_integral_v<T> && sizeof(T) == 4, atomicMin, T)
  return atomic_update(target, [=](T old) { return accport::min(old, value); });
}

template <class T>
ACCPORT_BOTH T atomic_and(T& target, detail::Same<T> value) {
  ACCPORT_TRY_INSTRUCTION(detail::is_wide_integer<T>, atomicAnd, detail::Native<T>)
  return atomic_update(target, [=](T old) { return T(old & value); });
}

template <class T>
ACCPORT_BOTH T atomic_or(T& target, detail::Same<T> value) {
  ACCPORT_TRY_INSTRUCTION(detail::is_wide_integer<T>, atomicOr, detail::Native<T>)
  return atomic_update(target, [=](T old) { return T(old | value); });
}

template <class T>
ACCPORT_BOTH T atomic_xor(T& target, detail::Same<T> value) {
  ACCPORT_TRY_INSTRUCTION(detail::is_wide_integer<T>, atomicXor, detail::Native<T>)
  return atomic_update(target, [=](T old) { return T(old ^ value); });
}

#undef ACCPORT_TRY_INSTRUCTION

}  // namespace accport
