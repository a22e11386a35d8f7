#pragma once

#include <atomic>

#if __has_include(<valgrind/helgrind.h>)
#include <valgrind/helgrind.h>
#else
#define ANNOTATE_HAPPENS_BEFORE(object) static_cast<void>(object)
#define ANNOTATE_HAPPENS_AFTER(object) static_cast<void>(object)
#endif

// Hands an object to other threads through an atomic pointer. Helgrind knows locks but not atomics,
// so it is told of the same ordering, at the cost of a few instructions.
namespace kernkeep::inline v1::os {

/// Replaces `expected` with `object`, whose contents whoever acquires it will see. False if the
/// slot held something else.
template <class T>
bool publish(std::atomic<T*>& slot, T* expected, T* object) noexcept {
  ANNOTATE_HAPPENS_BEFORE(object);
  return slot.compare_exchange_strong(expected, object, std::memory_order_acq_rel);
}

template <class T>
T* acquire(const std::atomic<T*>& slot) noexcept {
  T* const object = slot.load(std::memory_order_acquire);
  if (object) ANNOTATE_HAPPENS_AFTER(object);
  return object;
}

/// The object in `slot`, or else the one whose `unique_ptr` `make` gives. There is no lock, which a
/// fork could leave held: rivals each make one, and the first to finish wins.
template <class T>
T& made_once(std::atomic<T*>& slot, const auto& make) {
  if (T* const made = acquire(slot)) return *made;
  auto fresh = make();
  return publish<T>(slot, nullptr, fresh.get()) ? *fresh.release() : *acquire(slot);
}

}  // namespace kernkeep::inline v1::os
