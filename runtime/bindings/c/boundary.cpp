#include "c/boundary.hpp"

#include <fmt/core.h>

#include <exception>
#include <new>

struct kk_error {  // NOLINT(readability-identifier-naming)
  kk_status status;
  std::string message;
};

namespace kernkeep::inline v1::c {
namespace {

static_assert(KK_INVALID_ARGUMENT == static_cast<int>(ErrorCode::invalid_argument) &&
              KK_INTERNAL == static_cast<int>(ErrorCode::internal));

/// Stands for the error that there was no memory to make. It is never read or freed.
kk_error* no_memory() {
  alignas(kk_error) static char place;
  return reinterpret_cast<kk_error*>(&place);
}

kk_status report(kk_status status, const char* message, kk_error** error) noexcept {
  try {
    if (error) *error = status == KK_OUT_OF_MEMORY ? no_memory() : new kk_error{status, message};
    return status;
  } catch (const std::bad_alloc&) {
    *error = no_memory();
    return KK_OUT_OF_MEMORY;
  }
}

}  // namespace

void refuse(std::string_view argument, std::string_view complaint) {
  throw Error(ErrorCode::invalid_argument, fmt::format("{} {}", argument, complaint));
}

kk_status report_exception(kk_error** error) {
  if (!std::current_exception()) throw;  // Not a C++ exception, but pthread_exit or pthread_cancel.
  try {
    throw;
  } catch (const Error& failure) {
    return report(static_cast<kk_status>(failure.code()), failure.what(), error);
  } catch (const ProducerFailed& failure) {
    return report(KK_PRODUCER_FAILED, failure.what(), error);
  } catch (const std::bad_alloc&) {
    return report(KK_OUT_OF_MEMORY, "", error);
  } catch (const std::length_error&) {
    return report(KK_OUT_OF_MEMORY, "", error);
  } catch (const std::exception& failure) {
    return report(KK_INTERNAL, failure.what(), error);
  } catch (...) {
    return report(KK_INTERNAL, "a callback threw an exception of an unknown type", error);
  }
}

}  // namespace kernkeep::inline v1::c

using kernkeep::c::no_memory;

const char* kk_error_message(const kk_error* error) {
  if (error == no_memory()) return "out of memory";
  return error ? error->message.c_str() : "";
}

kk_status kk_error_status(const kk_error* error) {
  if (error == no_memory()) return KK_OUT_OF_MEMORY;
  return error ? error->status : KK_OK;
}

void kk_error_free(kk_error* error) {
  if (error != no_memory()) delete error;
}
