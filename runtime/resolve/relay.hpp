#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kernkeep/error.hpp"
#include "kernkeep/export.h"
#include "kernkeep/runtime.hpp"

namespace kernkeep::inline v1::resolve {

/// The steps of resolving, taken apart so that processes can pass kernels to each other as bytes.
/// It is exported for libkernkeep_mpi of the same build, and is not public. A *request* is an
/// encoded recipe, good in any Runtime with the same Target and `debug` setting. Thread-safe.
class KERNKEEP_API Relay {
 public:
  /// `runtime` must outlive it.
  explicit Relay(const Runtime& runtime) noexcept : resolver_(&runtime.resolver()) {}

  /// Nothing if the kernel is in memory. Throws Error for a recipe that no one could compile.
  std::optional<std::string> request(const Recipe& recipe) const;
  /// The object, if a cache has it.
  std::optional<std::string> find(std::string_view request) const;
  /// Each object, from a cache or the compiler, or why there is none.
  std::vector<std::variant<std::string, Error>> fetch(std::span<const std::string> requests) const;
  /// Loads the object. It counts as a hit if it was `received` from another. Throws Error.
  void adopt(std::string_view request, std::string_view object, bool received) const;
  /// Counts an entry of the Store as a hit that came from another process.
  static void note_received(const Runtime& runtime, std::string_view name_space,
                            std::string_view identity);

  /// Differs between builds whose reducer states may differ.
  static std::string_view toolchain() noexcept;

 private:
  Resolver* resolver_;
};

}  // namespace kernkeep::inline v1::resolve
