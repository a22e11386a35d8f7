#include "resolve/includes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <set>

#include "cachekey/identity.hpp"
#include "cachekey/text.hpp"
#include "jit/check.hpp"
#include "jit/compiler.hpp"
#include "jit/include_record.hpp"
#include "jit/toolchain.hpp"
#include "os/directory.hpp"
#include "os/key_map.hpp"
#include "os/publication.hpp"
#include "store/cache.hpp"

namespace kernkeep::inline v1::resolve {
namespace {

namespace fs = std::filesystem;
using jit::IncludeRecord;

/// Each record on the way has files that those before it lack, so real chains are far shorter.
constexpr int longest_chain = 32;

/// The records that this process has had made, for one that has no cache directory. Never
/// destroyed, since other threads may still be here at exit.
os::KeyMap& remembered_records() {
  static constinit std::atomic<os::KeyMap*> instance{nullptr};
  return os::made_once(instance, [] { return std::make_unique<os::KeyMap>(); });
}

/// The spelling under which the worker knows a directory of the system's headers; or empty.
std::string as_system_directory(const std::string& directory) {
  std::error_code unknown;
  const fs::path real = fs::canonical(directory, unknown);
  const bool is_multiarch =
      real.parent_path() == "/usr/include" && real.native().ends_with("-linux-gnu");
  return is_multiarch || real == "/usr/include" || real == "/usr/local/include" ? real : "";
}

/// One call. Entries never change, so the records of a recipe form a tree: where one does not hold,
/// what the files say in its place names the next.
class Includes {
 public:
  Includes(Recipe recipe, const std::vector<std::string>& directories)
      : recipe_(std::move(recipe)) {
    recipe_.entries = {"any"};  // They may be yet to come, and change nothing here.
    jit::check_recipe(recipe_);
    order_as_a_compiler_does(directories);
    root_ = fmt::format("recipe {}\n", Key::of(encode_identity(recipe_, Target::x86_64)).hex());
    for (const std::string& directory : directories_) {
      const std::string system = as_system_directory(directory);
      root_ += system.empty() ? "directory\n" : fmt::format("directory {}\n", system);
    }
  }

  /// A record that holds, from any tier or else from the worker.
  std::string find_record(const store::Cache& cache) {
    const auto produce = [&](std::size_t) { return store::Product{make_record(cache.settings())}; };
    const auto record = walk([&](const std::string& identity) -> Candidate {
      const store::Wanted wanted{include_record_name, identity};
      store::Outcome outcome =
          jit::has_compiler() ? cache.get_or_create(wanted, produce) : cache.find(wanted);
      if (outcome.error) throw Error(*outcome.error);
      if (outcome.kind == store::Outcome::Kind::missed) return {};
      const bool is_hit = outcome.kind == store::Outcome::Kind::hit;
      return {std::move(outcome.payload), !is_hit || outcome.tier == store::Tier::bundle};
    });
    return record ? *record : make_record(cache.settings());
  }

  /// Puts `record` where a walk through `records` alone will find it.
  void keep(const std::string& record, IncludeRecords& records) {
    walk([&](const std::string& identity) {
      return Candidate{records.emplace(identity, record).first->second, true};
    });
  }

  /// Adds the files of the record that has last been found to hold.
  std::vector<std::string> copy_into(Recipe& recipe) {
    std::map<std::string, std::string> headers;
    std::vector<std::string> paths;
    for (const IncludeRecord::Probe& probe : holding_.probes) {
      if (probe.seen.empty() || recipe.headers.contains(probe.name)) continue;
      if (headers.emplace(probe.name, folders_->text_of(probe)).second) {
        paths.push_back(*folders_->locate(probe.path));
      }
    }
    recipe.headers.merge(headers);
    return paths;
  }

 private:
  struct Candidate {
    std::optional<std::string> record;
    /// True for a bundle's, whose kernels match under any toolchain too.
    bool suits_any_compiler = false;
  };

  /// Without repeats, and with the system's directories last.
  void order_as_a_compiler_does(const std::vector<std::string>& directories) {
    std::set<std::string, std::greater<>> of_the_system;
    for (const std::string& directory : directories) {
      std::error_code error;
      if (!fs::is_directory(directory, error)) {
        throw io_error("the include directory {} {}", quote(directory),
                       error ? "does not exist, or cannot be reached" : "is not a directory");
      }
      const auto is_same = [&](const std::string& other) {
        return fs::equivalent(directory, other, error);
      };
      if (const std::string system = as_system_directory(directory); !system.empty()) {
        of_the_system.insert(system);
      } else if (std::ranges::none_of(directories_, is_same)) {
        directories_.push_back(directory);
      }
    }
    directories_.insert(directories_.end(), of_the_system.begin(), of_the_system.end());
  }

  /// The first record that holds, of those that `at` gives for the identities on the way.
  std::optional<std::string> walk(const std::function<Candidate(const std::string&)>& at) {
    std::string identity = root_;
    for (int i = 0; i < longest_chain; ++i) {
      Candidate candidate = at(identity);
      if (!candidate.record) break;
      const std::string difference = difference_from(candidate);
      if (difference.empty()) return std::move(candidate.record);
      identity = fmt::format("{}after {}\n", root_, Key::of_pieces({identity, difference}).hex());
    }
    return std::nullopt;
  }

  /// What is now otherwise than the record says; empty if it holds.
  std::string difference_from(const Candidate& candidate) {
    auto record = IncludeRecord::decode(*candidate.record);
    if (!record) return "unreadable";
    folders_.emplace(recipe_, directories_);
    std::string difference;
    for (const IncludeRecord::Probe& probe : record->probes) {
      try {
        const jit::IncludeFolders::File* const file = folders_->find(probe.path);
        const std::string seen = file ? file->fingerprint : "";
        if (seen != probe.seen) difference += fmt::format("{}\n{}\n", probe.path, seen);
      } catch (const Error&) {
        // Up to the first difference, the preprocessor would ask for the same paths.
        if (difference.empty()) throw;
      }
    }
    if (difference.empty() && !candidate.suits_any_compiler &&
        record->compiler != jit::compiler_identity()) {
      difference = jit::compiler_identity();
    }
    holding_ = std::move(*record);
    return difference;
  }

  std::string make_record(const Settings& settings) {
    std::optional<Key> place;
    const auto remembered = walk([&](const std::string& identity) -> Candidate {
      place = Key::of(identity);
      const auto* const record = static_cast<const std::string*>(remembered_records().find(*place));
      return {record ? std::optional(*record) : std::nullopt, true};
    });
    if (remembered) return *remembered;

    std::string record = ask_worker(settings);
    if (!difference_from({record, true}).empty()) {
      throw io_error("the headers of {} changed while they were being read", quote(recipe_.name));
    }
    const auto* const copy = new std::string(record);
    if (remembered_records().insert(*place, copy) != copy) delete copy;
    return record;
  }

  std::string ask_worker(const Settings& settings) const {
    if (!jit::has_compiler()) {
      throw Error(
          ErrorCode::not_cached,
          fmt::format("no bundle says which headers the kernel {} includes, and {}",
                      quote(recipe_.name), jit::missing_compiler()),
          {"precompile it with as many include directories, and with the same headers in them"});
    }
    std::vector<std::string> absolute;
    std::ranges::transform(
        directories_, std::back_inserter(absolute),
        [](const std::string& directory) { return os::absolute_path(directory); });
    jit::Compiler compiler(settings);
    compiler.start(recipe_.name, encode_identity(recipe_, Target::x86_64), absolute);
    return compiler.finish().bytes;
  }

  Recipe recipe_;
  std::vector<std::string> directories_;
  std::string root_;
  // Of the record that was checked last.
  IncludeRecord holding_;
  std::optional<jit::IncludeFolders> folders_;
};

}  // namespace

store::Space include_record_space() { return store::Space::of_namespace("includes-1"); }

std::vector<std::string> add_includes(Recipe& recipe, const std::vector<std::string>& directories,
                                      const std::shared_ptr<store::Tiers>& tiers,
                                      IncludeRecords* records) {
  if (directories.empty()) return {};
  Includes includes(recipe, directories);
  const std::string record = includes.find_record(store::Cache(tiers, include_record_space()));
  std::vector<std::string> paths = includes.copy_into(recipe);
  if (records) includes.keep(record, *records);
  return paths;
}

}  // namespace kernkeep::inline v1::resolve
