#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cachekey/identity.hpp"
#include "kernkeep/settings.hpp"
#include "store/bundle.hpp"
#include "store/survey.hpp"

// What caches and bundles hold. It serves only to explain, so no payload is read, what cannot be
// read is left out, and nothing is checked for trust.
namespace kernkeep::inline v1::resolve {

/// A kernel or an entry of the Store, less its payload.
struct Stored {
  /// A kernel's own, or an entry's as its file spells it.
  std::string name;
  /// As in a cache and in the event log.
  Key key;
  /// Its file, or its bundle.
  std::string place;
  /// Nothing for a kernel in a bundle, which serves every toolchain.
  std::optional<store::Space> space{};
  std::string identity{};
  /// The identity, decoded. Nothing for an entry of the Store.
  std::optional<Identity> kernel{};
  /// In a bundle, the start of time.
  os::WallClock::time_point written{};

  /// What has this identity in `space`. Nothing if that should be a kernel's, and is not.
  static std::optional<Stored> in_space(const store::Space& space, std::string_view name,
                                        std::string_view identity, std::string place);
  /// The same in a bundle. An empty `name` stands for the namespace.
  static std::optional<Stored> in_bundle(std::string_view name, std::string_view identity,
                                         std::string place);
  /// Nothing if the file is gone, or its identity is damaged.
  static std::optional<Stored> read(const store::StoredFile& file);

  std::string identity_in_bundle() const;
};

/// The places of `settings.path`, and then any cache directory.
std::vector<std::string> directories_of(const Settings& settings);

/// The names of the kernels that are stored at one moment, under any toolchain. For one thread.
class Inventory {
 public:
  /// Lists the directories. The bundles must outlive it.
  Inventory(const Settings& settings, std::vector<const store::Bundle*> bundles);

  /// A few of the kernels in one space of one cache, at a cost that does not grow with its size.
  static Inventory sample(const std::string& root, const store::Space& space);

  /// The kernels whose names are akin to `name`: the `most` newest in directories, newest first,
  /// and then as many from each bundle.
  std::vector<Stored> relatives(std::string_view name, std::size_t most = 16) const;

  /// One name of each family that has at least so many files.
  std::vector<std::string> crowded_names(std::size_t least) const;

 private:
  void list(const std::string& root);
  void list(const std::string& root, const store::Space& space, std::size_t most);

  std::vector<const store::Bundle*> bundles_;
  std::map<std::string, std::vector<store::StoredFile>> families_;
};

/// The entries of the Store that are akin to another. It reads each group once. For one thread.
class Neighbours {
 public:
  /// It looks at the `most` newest entries in the directories of `settings`, and as many in each
  /// bundle. The bundles must outlive it.
  Neighbours(const Settings& settings, std::vector<const store::Bundle*> bundles,
             std::size_t most = 16)
      : roots_(directories_of(settings)), bundles_(std::move(bundles)), most_(most) {}

  /// An empty name stands for any.
  const std::vector<Stored>& named(const store::Space& space, const std::string& name);

 private:
  std::vector<std::string> roots_;
  std::vector<const store::Bundle*> bundles_;
  std::size_t most_;
  std::map<std::string, std::vector<Stored>> known_;
};

}  // namespace kernkeep::inline v1::resolve
