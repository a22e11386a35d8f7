#pragma once

#include <cstddef>
#include <span>
#include <stdexcept>
#include <string_view>

#include "kernkeep/error.hpp"
#include "kernkeep/kernkeep.h"
#include "kernkeep/runtime.hpp"

struct kk_runtime {  // NOLINT(readability-identifier-naming)
  kernkeep::Runtime runtime;
};

// What every function of the C API does with its arguments and its failures. The exported names are
// for libkernkeep_mpi of the same build, and are not public.
namespace kernkeep::inline v1::c {

/// Carries a kk_producer's failure through the store.
struct KERNKEEP_API ProducerFailed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Throws Error with ErrorCode::invalid_argument: "`argument` `complaint`".
[[noreturn]] KERNKEEP_API void refuse(std::string_view argument, std::string_view complaint);

/// Turns the exception being handled into a status and, if one is wanted, an error object. The
/// unwinding of a cancelled thread goes on.
KERNKEEP_API kk_status report_exception(kk_error** error);

/// Runs the body of a C function.
kk_status guard(kk_error** error, const auto& body) {
  if (error) *error = nullptr;
  try {
    body();
    return KK_OK;
  } catch (...) {
    return report_exception(error);
  }
}

template <class T>
T* required(T* pointer, std::string_view argument) {
  if (!pointer) refuse(argument, "is NULL");
  return pointer;
}

/// Runs the body of a C function that makes a handle. On failure the handle is NULL.
template <class Handle>
kk_status create(Handle** handle, kk_error** error, const auto& make) {
  return guard(error, [&] {
    *required(handle, "the place for the new handle") = nullptr;
    *handle = new Handle{make()};
  });
}

template <class T>
std::span<const T> list(const T* items, std::size_t count, std::string_view argument) {
  return {count == 0 ? items : required(items, argument), count};
}

inline std::string_view to_bytes(const void* data, std::size_t size, std::string_view argument) {
  return {list(static_cast<const char*>(data), size, argument).data(), size};
}

/// The caller's struct. Throws Error if it is NULL, or its `size` is not that of this release.
template <class Struct>
const Struct& read(const Struct* given, std::string_view argument) {
  if (required(given, argument)->size != sizeof(Struct)) {
    refuse(argument,
           "has the wrong size: set that field to the sizeof of the struct, and compile "
           "with the header of this release");
  }
  return *given;
}

inline const Runtime& runtime_of(const kk_runtime* handle) {
  return handle ? handle->runtime : Runtime::global();
}

}  // namespace kernkeep::inline v1::c
