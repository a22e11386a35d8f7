#pragma once

#include <atomic>
#include <memory>

#include "os/publication.hpp"

namespace kernkeep::inline v1::engine {

/// The object in `slot`, which owns it, or else the one that `make` gives. There is no lock, which
/// a fork could leave held: rivals each make one, and the first to finish wins.
template <class T>
const T& made_once(std::atomic<const T*>& slot, const auto& make) {
  if (const T* made = os::acquire(slot)) return *made;
  std::unique_ptr<const T> fresh = make();
  if (os::publish<const T>(slot, nullptr, fresh.get())) return *fresh.release();
  return *os::acquire(slot);
}

}  // namespace kernkeep::inline v1::engine
