#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernkeep/error.hpp"
#include "kernkeep/recipe.hpp"
#include "kernkeep/settings.hpp"
#include "os/clock.hpp"
#include "os/process.hpp"

namespace kernkeep::inline v1::jit {

/// False in a build with KERNKEEP_JIT off, unless a worker has been added to it.
bool has_compiler() noexcept;

/// What an error says where that is false.
std::string_view missing_compiler() noexcept;

/// The worker that `settings` name, or else the one installed with this library. Throws Error with
/// the places tried.
std::string find_worker(const Settings& settings);

struct Object {
  /// A shared object for the identity's Target.
  std::string bytes;
  /// What the worker says that it is. Only with `toolchain_identity()` may the bytes be stored.
  std::string toolchain;
  /// What the compiler said.
  std::string warnings{};
};

/// Writes the warnings to standard error, if the recipe asks for them or OpenMP has been ignored.
void show_warnings(const Recipe& recipe, const Object& object);

/// Compiles in a worker process, which it starts on first use and ends with itself. For one thread.
class Compiler {
 public:
  /// `settings` must outlive it.
  explicit Compiler(const Settings& settings) noexcept : settings_(&settings) {}

  /// Compiles the kernel with this encoded Identity; `name` is for messages. Throws Error with the
  /// compiler's diagnostics, and can be used again afterwards.
  Object compile(std::string_view name, std::string_view identity);

  /// `compile` in two steps, so that one thread can keep several compilers busy. Only `finish`
  /// throws Error, and it waits if need be.
  /// With `include_directories`, which are absolute, the bytes are an encoded IncludeRecord.
  void start(std::string_view name, std::string_view identity,
             const std::vector<std::string>& include_directories = {});
  Object finish();
  /// Waits until one of these, which have been started, can finish at once. Gives its position.
  static std::size_t wait_for_one(std::span<Compiler* const> busy);

 private:
  void start_worker();
  /// Takes what the worker has said so far, and tells whether the compile is over.
  bool is_over();
  /// Throws Error if it is no use to wait for the worker any longer.
  void check(os::Process::Progress progress);
  void check_interrupt() const;
  /// An Error from `steps` ends the worker, and is kept for `finish`.
  void attempt(const std::function<void()>& steps);
  std::string summary() const;

  const Settings* settings_;
  std::string path_;
  std::optional<os::Process> worker_;
  // Of the compile that is under way.
  std::string name_;
  os::Clock::time_point deadline_;
  std::string reply_;
  std::optional<Error> failure_;
};

}  // namespace kernkeep::inline v1::jit
