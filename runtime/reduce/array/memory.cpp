#include "reduce/array/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <new>

namespace kernkeep::inline v1::engine {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;

char* align_up(char* address, std::size_t alignment) {
  return address + -reinterpret_cast<std::uintptr_t>(address) % alignment;
}

}  // namespace

void* allocate_bytes(std::size_t size) {
  auto* const memory = static_cast<char*>(std::malloc(std::max<std::size_t>(size, 1)));
  if (!memory) throw std::bad_alloc();
  if (size >= 2 * huge_page) {
    char* const first = align_up(memory, huge_page);
    madvise(first, (memory + size - first) / huge_page * huge_page, MADV_HUGEPAGE);  // Only a hint.
  }
  return memory;
}

void* Scratch::grow(Index size) {
  if (size > large_size_) {
    large_.reset();
    large_size_ = 0;
    large_ = allocate<char>(size + kernels::alignment);
    large_size_ = size;
  }
  return align_up(large_.get(), kernels::alignment);
}

}  // namespace kernkeep::inline v1::engine
