#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kernkeep/export.h"
#include "kernkeep/runtime.hpp"
#include "kernkeep/settings.hpp"

namespace kernkeep::inline v1 {

/// The cache of kernkeep, for a project that has its own compiler: plain bytes, produced once among
/// all the threads, processes and hosts that share a directory. Thread-safe, and usable in the
/// child of a `fork`. Constructing one touches no file, and nothing is kept in memory.
///
/// An entry is found by its namespace, such as "myjit-2.1", and its identity, which must hold
/// everything that shapes the bytes: source, options, target and the compiler's version. Bundles
/// and the other places of `Settings::path` are searched before the cache directory.
///
/// An entry may have a `name`, such as that of its source or function, for the event log and the
/// command; by default it is the namespace. `kernkeep explain` compares entries of one name. The
/// name starts that of the entry's file, so ask for an identity by the same name each time.
class KERNKEEP_API Store {
 public:
  class Claim;

  explicit Store(Settings settings = Settings::from_environment());
  /// With the runtime's settings and added bundles, and counting in its statistics.
  explicit Store(const Runtime& runtime);

  /// The stored bytes, or else what `produce` returns, which is then stored. If two produce at
  /// once, both get the bytes of the first to finish. A fault of the cache is never an error.
  ///
  /// `produce` runs on the calling thread and may ask for other entries. What it throws passes
  /// through, and is not remembered. Throws Error if it asks for its own entry, if a wait is
  /// interrupted, or on a miss under `Settings::no_compile`.
  std::string get_or_create(std::string_view name_space, std::string_view identity,
                            const std::function<std::string()>& produce,
                            std::string_view name = {}) const;

  /// The same for several entries, in order. `produce` gets the position of each identity that no
  /// one else supplies. Callers that want the same entries share the work and cannot deadlock.
  std::vector<std::string> get_or_create(
      std::string_view name_space, std::span<const std::string> identities,
      const std::function<std::string(std::size_t index)>& produce,
      std::string_view name = {}) const;

  /// The stored bytes, if there are any. Never waits.
  std::optional<std::string> find(std::string_view name_space, std::string_view identity,
                                  std::string_view name = {}) const;

  /// `get_or_create` for a tool whose cache interface is "get, and later put": the stored bytes, or
  /// else the turn to make them. It waits and throws in the same way, but a thread never waits for
  /// a Claim that it took itself.
  std::variant<std::string, Claim> get_or_claim(std::string_view name_space,
                                                std::string_view identity,
                                                std::string_view name = {}) const;

  /// For an entry whose `bytes` the tool cannot load. They leave the cache directory, and this
  /// Store and its Runtime pass over them in bundles and the path, so the next request builds anew.
  void discard(std::string_view name_space, std::string_view identity, std::string_view bytes,
               std::string_view name = {}) const;

  /// Logs and counts a compile that cannot be kept. `kernkeep stats` groups them by `reason`, which
  /// should be a short, fixed phrase; `detail` is only logged.
  void note_uncached(std::string_view name_space, std::string_view name, std::string_view reason,
                     std::string_view detail = {}) const;

  /// The same Store, but its hits and builds are neither logged nor counted: for entries such as an
  /// index, so that one compile counts once.
  Store uncounted() const;
  /// The same Store, but it builds at once what another is building: for a compile in which several
  /// processes must take part.
  Store without_waiting() const;

 private:
  struct State;

  std::shared_ptr<const State> state_;
};

/// The turn to make one entry, for which others wait. Destroying it, or the death of the process,
/// passes the turn on. It may outlive its Store, and move between threads.
class KERNKEEP_API Store::Claim {
 public:
  Claim(Claim&& other) noexcept;
  Claim& operator=(Claim&& other) noexcept;
  ~Claim();

  /// Stores `bytes` and ends the claim. If another was first after all, returns that one's bytes,
  /// which everyone else gets. Throws Error only if the claim has ended before. `build_time` is
  /// what a hit saves, by default the time since the claim was taken.
  std::optional<std::string> put(std::string_view bytes,
                                 std::optional<std::chrono::nanoseconds> build_time = {});
  /// Ends the claim with no entry, as `Store::note_uncached` says why. Merely destroying a claim is
  /// logged as a failure. Does nothing if it has ended before.
  void give_up(std::string_view reason, std::string_view detail = {});

 private:
  friend class Store;
  struct State;

  explicit Claim(std::unique_ptr<State> state) noexcept;

  std::unique_ptr<State> state_;
};

/// Loads a shared object from any compiler, once in a process for equal bytes, which then share
/// their variables. The Kernel gives any symbol that the object exports. Thread-safe. Throws Error
/// if the bytes are not a whole shared object for this machine, or if a library or a symbol that it
/// needs is missing.
KERNKEEP_API Kernel load(std::string_view object);

}  // namespace kernkeep::inline v1
