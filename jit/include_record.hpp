#pragma once

#include <sys/types.h>

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kernkeep/recipe.hpp"

// The worker runs the preprocessor over a recipe's include directories, and writes down each path
// that it asked for. While those paths give the same answers it would do the same again, so the
// record stands in for it. docs/formats.md specifies the encoding.
namespace kernkeep::inline v1::jit {

struct IncludeRecord {
  struct Probe {
    /// As the preprocessor spelt it, from a numbered folder: "<1>/lib/../a.h".
    std::string path;
    /// The `fingerprint` of the file; empty if there was none.
    std::string seen{};
    /// The name that the file gets in the recipe.
    std::string name{};
    /// Whether it has `#pragma once` and several names, whose copies then share an include guard.
    bool is_guarded = false;
  };

  /// The `compiler_identity` of the worker.
  std::string compiler{};
  std::vector<Probe> probes;

  std::string encode() const;
  static std::optional<IncludeRecord> decode(std::string_view bytes);
};

/// A recipe's include directories as numbered folders, which come after any that it has already.
/// Each file is read once. For one thread.
class IncludeFolders {
 public:
  struct File {
    std::string text;
    /// Tells both its text and which other paths lead to it.
    std::string fingerprint;
  };

  /// `recipe` must outlive it.
  IncludeFolders(const Recipe& recipe, std::vector<std::string> directories);

  std::vector<std::size_t> numbers() const;
  /// Where a Probe's path leads on this machine; nothing if it is in none of the folders.
  std::optional<std::string> locate(std::string_view path) const;
  /// The regular file there, or null. Throws Error if it cannot be read, or passes a recipe's
  /// limits.
  const File* find(std::string_view path);
  /// What the recipe gets for a file that has been found. A header that it already has comes first.
  std::string text_of(const IncludeRecord::Probe& probe);

 private:
  File read(const std::string& path, std::size_t size);

  const Recipe* recipe_;
  std::vector<std::string> directories_;
  std::size_t first_number_ = 1;
  std::map<std::pair<dev_t, ino_t>, File> files_;
  std::size_t bytes_ = 0;
};

}  // namespace kernkeep::inline v1::jit
