#include "allocation.hpp"

#include <cstdlib>
#include <new>

namespace kernkeep::test {
namespace {
thread_local MemoryShortage* current = nullptr;
}

MemoryShortage::MemoryShortage(Plan plan) noexcept : plan_(plan) { current = this; }

MemoryShortage::~MemoryShortage() { current = nullptr; }

bool MemoryShortage::refuses(std::size_t bytes) noexcept {
  if (bytes < plan_.least_bytes) return false;
  if (struck_) return plan_.lasting;
  struck_ = plan_.after-- == 0;
  return struck_;
}

}  // namespace kernkeep::test

void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
  using kernkeep::test::current;
  return current && current->refuses(bytes) ? nullptr : std::malloc(bytes > 0 ? bytes : 1);
}

void* operator new(std::size_t bytes) {
  if (void* const memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}

// Inlined, these make GCC warn that `free` does not match `new`.
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }

[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
