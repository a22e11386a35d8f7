#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernkeep/export.h"
#include "kernkeep/settings.hpp"

namespace kernkeep::inline v1 {

/// The cache of kernkeep, for a project that has its own compiler: plain bytes, produced once among
/// all the threads, processes and hosts that share a directory. Thread-safe, and usable in the
/// child of a `fork`. Constructing one touches no file, and nothing is kept in memory.
///
/// An entry is found by its namespace, such as "myjit-2.1", and its identity, which must hold
/// everything that shapes the bytes: source, options, target and the compiler's version.
class KERNKEEP_API Store {
 public:
  explicit Store(Settings settings = Settings::from_environment());

  /// The stored bytes, or else what `produce` returns, which is then stored. If two produce at
  /// once, both get the bytes of the first to finish. A fault of the cache is never an error.
  ///
  /// `produce` runs on the calling thread and may ask for other entries. What it throws passes
  /// through, and is not remembered. Throws Error if it asks for its own entry, if a wait is
  /// interrupted, or on a miss under `Settings::no_compile`.
  std::string get_or_create(std::string_view name_space, std::string_view identity,
                            const std::function<std::string()>& produce) const;

  /// The same for several entries, in order. `produce` gets the position of each identity that no
  /// one else supplies. Callers that want the same entries share the work and cannot deadlock.
  std::vector<std::string> get_or_create(
      std::string_view name_space, std::span<const std::string> identities,
      const std::function<std::string(std::size_t index)>& produce) const;

  /// The stored bytes, if there are any. Never waits.
  std::optional<std::string> find(std::string_view name_space, std::string_view identity) const;

 private:
  Settings settings_;
};

}  // namespace kernkeep::inline v1
