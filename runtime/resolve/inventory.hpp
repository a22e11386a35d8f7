#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cachekey/identity.hpp"
#include "kernkeep/settings.hpp"
#include "store/bundle.hpp"
#include "store/survey.hpp"

namespace kernkeep::inline v1::resolve {

struct StoredKernel {
  Identity identity;
  Key key;
  /// Its file, or its bundle.
  std::string place;
  /// The subdirectory of its cache; empty in a bundle, which serves every toolchain.
  std::string space;
  /// In a bundle, the start of time.
  os::WallClock::time_point written;
};

/// Nothing if the entry is gone, damaged, unreadable or not a kernel.
std::optional<StoredKernel> read_kernel(const store::StoredFile& file);

/// The entries among the first `most` names of one space, with no `info`. Throws os::Failure.
std::vector<store::StoredFile> list_entries(const std::string& root, const store::Space& space,
                                            std::size_t most = SIZE_MAX);
/// The `most` newest of the first thousand, newest first and with their `info`.
std::vector<store::StoredFile> newest(std::vector<store::StoredFile> files, std::size_t most);

/// The names of the kernels that are stored at one moment, under any toolchain. It serves only to
/// explain, so what cannot be read is left out and nothing is checked for trust. For one thread.
class Inventory {
 public:
  /// Lists the directories. The bundles must outlive it.
  Inventory(const Settings& settings, std::vector<const store::Bundle*> bundles);

  /// A few of the kernels in one space of one cache, at a cost that does not grow with its size.
  static Inventory sample(const std::string& root, const store::Space& space);

  /// The kernels whose names are akin to `name`: the `most` newest in directories, newest first,
  /// and then as many from each bundle.
  std::vector<StoredKernel> relatives(std::string_view name, std::size_t most = 16) const;

  /// One name of each family that has at least so many files.
  std::vector<std::string> crowded_names(std::size_t least) const;

 private:
  void list(const std::string& root);
  void list(const std::string& root, const store::Space& space, std::size_t most);

  std::vector<const store::Bundle*> bundles_;
  std::map<std::string, std::vector<store::StoredFile>> families_;
};

}  // namespace kernkeep::inline v1::resolve
