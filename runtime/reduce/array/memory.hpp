#pragma once

#include <array>
#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>

#include "reduce/kernels/abi.hpp"

namespace kernkeep::inline v1::engine {

using kernels::Index;
using kernels::Member;

struct Free {
  void operator()(void* memory) const noexcept { std::free(memory); }
};

/// Uninitialised elements.
template <class T>
using Buffer = std::unique_ptr<T[], Free>;

/// Large blocks ask for huge pages: faulting in small ones can cost more than the reduction.
/// Throws std::bad_alloc.
void* allocate_bytes(std::size_t size);

template <class T>
Buffer<T> allocate(Index count) {
  std::size_t size = 0;
  if (__builtin_mul_overflow(count, sizeof(T), &size)) throw std::bad_alloc();
  return Buffer<T>(static_cast<T*>(allocate_bytes(size)));
}

/// Aligned memory for one thread to reuse. A small call finds all that it needs on the stack.
class Scratch {
 public:
  Scratch() noexcept {}  // NOLINT(modernize-use-equals-default): `Scratch{}` must clear nothing.
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  /// At least `size` bytes. What an earlier call gave is lost.
  void* reserve(Index size) { return size <= Index{sizeof small_} ? small_.data() : grow(size); }

 private:
  void* grow(Index size);

  alignas(kernels::alignment) std::array<char, 4096> small_;
  Buffer<char> large_;
  Index large_size_ = 0;
};

}  // namespace kernkeep::inline v1::engine
