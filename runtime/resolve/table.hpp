#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <span>
#include <variant>
#include <vector>

#include "cachekey/key.hpp"
#include "kernkeep/error.hpp"
#include "os/key_map.hpp"

namespace kernkeep::inline v1::resolve {

/// What is in memory, with a double-checked lock for each key: the first caller builds, while
/// others who want that key sleep. Thread-safe. The child of a fork keeps what was built, and
/// forgets what was being built.
class Table {
 public:
  /// A value, which is not null, or why there is none.
  using Result = std::variant<const void*, Error>;
  /// Gives a Result for the key at each of these positions. It runs with no lock held.
  using Builder = std::function<std::vector<Result>(std::span<const std::size_t> positions)>;

  Table() = default;
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  ~Table();

  /// Lock-free. Null if the key has not been built.
  const void* find(const Key& key) const noexcept { return built_.find(key); }

  /// A Result for each key. `build` gets those that no one else has built or is building; only then
  /// does the call wait for the rest, so calls cannot deadlock whatever their order. An Error among
  /// its results reaches everyone who waits for that key, and is not remembered. An exception from
  /// `build` is the caller's alone: a waiter builds in its place. A wait polls `interrupted`.
  std::vector<Result> get_or_build(std::span<const Key> keys, const Builder& build,
                                   const std::function<bool()>& interrupted = {});

 private:
  struct Flight;
  struct Flights;
  class Round;

  Flights& flights();

  os::KeyMap built_;
  std::atomic<Flights*> flights_{nullptr};
};

}  // namespace kernkeep::inline v1::resolve
