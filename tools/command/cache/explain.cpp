#include <fmt/core.h>

#include <algorithm>

#include "cachekey/spelling.hpp"
#include "command/bundle/bundle_report.hpp"
#include "command/bundle/selection.hpp"
#include "command/cli/failure.hpp"
#include "command/cli/file.hpp"
#include "command/cli/subcommands.hpp"
#include "command/cli/units.hpp"
#include "command/remote/remotes.hpp"
#include "os/directory.hpp"
#include "resolve/explanation.hpp"
#include "resolve/includes.hpp"
#include "store/bundles.hpp"
#include "store/evictions.hpp"

namespace kernkeep::inline v1::command {
namespace {

using resolve::StoredKernel;

constexpr std::size_t latest_shown = 10;
constexpr std::size_t shortest_key = 4;
constexpr std::size_t most_relatives = 256;
/// Fewer, since the identity of an entry may hold a whole preprocessed source.
constexpr std::size_t most_neighbours = 64;

struct ExplainArguments : CacheArguments {
  std::vector<std::string> kernels;
  std::vector<std::string> targets;
  bool recipe = false;
};

struct Explanation {
  enum class State : std::uint8_t { stored, missing, damaged };

  State state{};
  std::string name;
  Key key;
  /// Where it is stored, or where a missing one is listed.
  std::string place;
  /// Nothing if it is damaged, or is an entry of the Store.
  std::optional<Identity> identity{};
  std::optional<resolve::Nearest> nearest{};
  /// Whether a nearest kernel was looked for, which it is not for one that would simply hit.
  bool compared = false;
  /// Of an entry of the Store.
  std::optional<std::string> entry_identity{};
  /// It was stored before, so its identity is not to blame.
  std::optional<store::Eviction> eviction{};

  std::string_view noun() const { return entry_identity ? "entry" : "kernel"; }
  std::string_view state_name() const {
    constexpr std::string_view names[] = {"stored", "missing", "damaged"};
    return names[static_cast<std::size_t>(state)];
  }
  std::optional<std::string> reason() const {
    if (state == State::damaged) return "damaged";
    if (eviction) return "evicted";
    if (!compared) return std::nullopt;
    return nearest ? nearest->reason() : "absent";
  }
};

using enum Explanation::State;

/// A record of includes only leads to a kernel, so it is explained only if it is named.
bool is_compiled(const store::Space& space) { return space != resolve::include_record_space(); }

bool word_picks(const std::string& word, std::string_view name, const Key& key) {
  return name == word || name.starts_with(word + '-') ||
         (word.size() >= shortest_key && key.hex().starts_with(word));
}

/// The same, or by the name as a file has it, or by its namespace.
bool word_picks(const std::string& word, std::string_view name, const Key& key,
                const store::Space& space) {
  if (word_picks(word, name, key) || store::safe_name(word) == name) return true;
  if (space.holds_kernels()) return false;
  const std::string name_space = space.short_name();
  return name_space == store::safe_name(word) || name_space.starts_with(word + '-');
}

/// All that the settings let a lookup see, under any toolchain.
class Explainer {
 public:
  explicit Explainer(const Settings& settings)
      : remotes_(settings),
        bundles_(settings.path),
        inventory_(settings, bundles_.all()),
        neighbours_(settings, bundles_.all(), most_neighbours) {
    std::vector<std::string> roots = settings.path;
    if (!settings.cache_dir.empty()) roots.push_back(settings.cache_dir);
    if (!settings.cache_dir.empty()) evictions_ = store::read_evictions(settings.cache_dir);
    for (const std::string& root : roots) {
      for (store::StoredFile& file : store::survey(root).entries) {
        if (file.space.is_current_format()) files_.push_back(std::move(file));
      }
    }
    std::ranges::sort(files_, std::greater{}, [](const store::StoredFile& file) {
      return std::tie(file.info.modified, file.path);
    });
    for (const store::Bundle* bundle : bundles_.all()) {
      try {
        bundled_.push_back(read_bundle(bundle->name()));
      } catch (const Error& error) {
        faults.emplace_back(error.what());
      }
    }
  }

  void add_latest() {
    for (const store::StoredFile& file : files_) {
      if (found.size() < latest_shown && is_compiled(file.space)) add_file(file);
    }
  }

  void add_matching(const std::string& word) {
    const std::size_t before = found.size();
    for (const store::StoredFile& file : files_) {
      if (word_picks(word, file.name, file.key, file.space)) add_file(file);
    }
    for (const BundleContents& bundle : bundled_) {
      for (const StoredKernel& kernel : bundle.kernels) {
        const std::string& name = kernel.identity.recipe.name;
        if (word_picks(word, name, kernel.key)) {
          found.push_back({stored, name, kernel.key, bundle.path, kernel.identity});
        }
      }
      for (const resolve::StoredEntry& entry : bundle.entries) {
        if (word_picks(word, entry.name, entry.key(), entry.space)) add_entry(entry, stored);
      }
      for (const auto& entry : bundle.damaged) {
        if (word_picks(word, "", entry.key)) found.push_back({damaged, "", entry.key, bundle.path});
      }
    }
    if (found.size() == before) add_from_remotes(word);
    if (found.size() > before) return;
    throw Error(
        ErrorCode::invalid_argument,
        fmt::format("{} is no manifest, and no stored kernel has that name or key", quote(word)),
        faults);
  }

  void add_wanted(const WantedKernel& kernel) {
    Explanation& result =
        found.emplace_back(missing, kernel.recipe.name, kernel.key, kernel.place, kernel);
    for (const BundleContents& bundle : bundled_) {
      if (look_in(bundle, kernel, result)) return;
    }
    for (const store::StoredFile& file : files_) {
      if (file.key != kernel.key || file.space != resolve::own_space(kernel.recipe)) continue;
      result.state = resolve::read_kernel(file) ? stored : damaged;
      result.place = file.path;
      if (result.state == stored) return;
    }
    const store::Space space = resolve::own_space(kernel.recipe);
    if (result.state != missing || is_in_remote(result, space) || was_evicted(result, space))
      return;
    result.compared = true;
    result.nearest =
        resolve::find_nearest(kernel, inventory_.relatives(kernel.recipe.name, most_relatives));
  }

  void add_wanted(const resolve::StoredEntry& entry) {
    Explanation& result = add_entry(entry, missing);
    if (const auto place = place_of(entry)) {
      result.state = stored;
      result.place = *place;
      return;
    }
    if (is_in_remote(result, entry.space) || was_evicted(result, entry.space)) return;
    result.compared = true;
    result.nearest = neighbours_.nearest(entry.space, entry.name, entry.identity);
  }

  std::vector<Explanation> found;
  std::vector<std::string> faults;

 private:
  /// As in a lookup, a lower level will do.
  static bool look_in(const BundleContents& bundle, const WantedKernel& wanted,
                      Explanation& result) {
    const bool has = std::ranges::any_of(bundle.kernels, [&](const StoredKernel& kernel) {
      return runs_on(kernel.identity.target, wanted.target) &&
             kernel.identity.recipe == wanted.recipe;
    });
    if (has || std::ranges::count(bundle.damaged, wanted.key, &BundleContents::Damaged::key) > 0) {
      result.state = has ? stored : damaged;
      result.place = bundle.path;
    }
    return has;
  }

  Explanation& add_entry(const resolve::StoredEntry& entry, Explanation::State state) {
    found.push_back({.state = state,
                     .name = entry.name,
                     .key = entry.key(),
                     .place = entry.place,
                     .entry_identity = entry.identity});
    return found.back();
  }

  std::optional<std::string> place_of(const resolve::StoredEntry& wanted) const {
    for (const BundleContents& bundle : bundled_) {
      for (const resolve::StoredEntry& entry : bundle.entries) {
        if (entry.space == wanted.space && entry.identity == wanted.identity) return bundle.path;
      }
    }
    const Key key = wanted.key();
    for (const store::StoredFile& file : files_) {
      if (file.key == key && file.space == wanted.space && store::peek(file)) return file.path;
    }
    return std::nullopt;
  }

  void add_from_remotes(const std::string& word) {
    if (!remotes_.is_set()) return;
    for (const RemoteFile& file : remotes_.list(faults).entries) {
      if (word_picks(word, file.name, file.key, file.space)) {
        found.push_back({stored, file.name, file.key, file.path});
      }
    }
  }

  bool is_in_remote(Explanation& result, const store::Space& space) {
    const auto place = remotes_.place_of(space, store::entry_file(result.name, result.key), faults);
    if (!place) return false;
    result.state = stored;
    result.place = *place;
    return true;
  }

  bool was_evicted(Explanation& result, const store::Space& space) const {
    const store::Eviction* const eviction = store::find_eviction(evictions_, space, result.key);
    if (eviction) result.eviction = *eviction;
    return eviction != nullptr;
  }

  void add_entry_file(const store::StoredFile& file) {
    const auto entry = store::peek(file) ? resolve::read_stored_entry(file) : std::nullopt;
    if (!entry) {
      found.push_back({damaged, file.name, file.key, file.path});
      return;
    }
    Explanation& result = add_entry(*entry, stored);
    if (was_evicted(result, file.space)) return;
    result.compared = true;
    result.nearest =
        neighbours_.nearest(entry->space, entry->name, entry->identity, entry->written);
  }

  /// Compares it with what was there before it.
  void add_file(const store::StoredFile& file) {
    if (!file.space.holds_kernels()) {
      add_entry_file(file);
      return;
    }
    const auto kernel = resolve::read_kernel(file);
    if (!kernel) {
      found.push_back({damaged, file.name, file.key, file.path});
      return;
    }
    const Identity& identity = kernel->identity;
    Explanation& result =
        found.emplace_back(stored, identity.recipe.name, file.key, file.path, identity);
    if (was_evicted(result, file.space)) return;
    std::vector<StoredKernel> earlier = inventory_.relatives(identity.recipe.name, most_relatives);
    std::erase_if(earlier,
                  [&](const StoredKernel& other) { return other.written > kernel->written; });
    result.compared = true;
    result.nearest = resolve::find_nearest(identity, earlier, file.space);
  }

  Remotes remotes_;
  store::Bundles bundles_;
  resolve::Inventory inventory_;
  resolve::Neighbours neighbours_;
  /// Newest first.
  std::vector<store::StoredFile> files_;
  std::vector<BundleContents> bundled_;
  std::vector<store::Eviction> evictions_;
};

std::vector<resolve::Part> parts_of(const Explanation& kernel) {
  if (kernel.entry_identity) return {resolve::identity_part(*kernel.entry_identity)};
  return kernel.identity ? resolve::parts_of(*kernel.identity) : std::vector<resolve::Part>();
}

Json nearest_json(const resolve::Nearest& nearest) {
  const auto difference_json = [](const resolve::Difference& each) {
    return Json::object({{"what", each.what},
                         {"line", each.line > 0 ? Json(each.line) : Json()},
                         {"stored", each.stored},
                         {"wanted", each.wanted}});
  };
  return Json::object({{"key", nearest.key.hex()},
                       {"place", nearest.place},
                       {"differences", Json::array(nearest.differences, difference_json)}});
}

Json explanation_json(const Explanation& kernel, bool with_recipe) {
  Json json =
      Json::object({{"name", kernel.name},
                    {"key", kernel.key.hex()},
                    {"target", kernel.identity ? Json(name_of(kernel.identity->target)) : Json()},
                    {"state", kernel.state_name()},
                    {"place", kernel.place},
                    {"reason", kernel.reason()},
                    {"bound", kernel.eviction ? Json(kernel.eviction->setting()) : Json()},
                    {"nearest", kernel.nearest ? nearest_json(*kernel.nearest) : Json()}});
  if (!with_recipe) return json;
  const auto part_json = [](const resolve::Part& part) {
    return Json::object({{"what", part.label}, {"text", part.text}});
  };
  return std::move(json).with({{"recipe", Json::array(parts_of(kernel), part_json)}});
}

std::string explanation_text(const Explanation& kernel, bool with_recipe) {
  std::string text = fmt::format(
      "{}{}{}, key {}\n  {}, {} {}\n", shown(kernel.name), kernel.identity ? " for " : "",
      kernel.identity ? name_of(kernel.identity->target) : "", kernel.key.hex(),
      kernel.state_name(), kernel.state == missing ? "and listed at" : "in", shown(kernel.place));
  if (kernel.eviction) {
    const auto since = os::WallClock::now() - kernel.eviction->time;
    text += fmt::format("  the same {} was evicted {} ago, to stay within {}\n", kernel.noun(),
                        duration_text(since / std::chrono::seconds(1)), kernel.eviction->setting());
  } else if (kernel.nearest) {
    for (const std::string& line : kernel.nearest->describe(kernel.noun())) {
      text += fmt::format("  {}\n", shown(line));
    }
  } else if (kernel.compared) {
    text +=
        fmt::format("  there is no earlier {} of this name to compare it with\n", kernel.noun());
  }
  if (!with_recipe) return text;
  for (const resolve::Part& part : parts_of(kernel)) {
    text += part.is_file ? fmt::format("--- {}\n{}\n", shown(part.label), escaped_lines(part.text))
                         : fmt::format("--- {}: {}\n", shown(part.label), escaped(part.text));
  }
  return text;
}

bool names_manifest(const std::string& word) {
  return word == "-" || word.ends_with(".toml") || word.ends_with(".kkb") ||
         word.find('/') != std::string::npos;
}

void run_explain(const ExplainArguments& arguments) {
  const std::set<Target> targets = parse_targets(arguments.targets);
  const Settings settings =
      arguments.directory ? arguments.settings_with_cache() : arguments.settings();
  Explainer explainer(settings);
  if (arguments.kernels.empty()) explainer.add_latest();
  for (const std::string& word : arguments.kernels) {
    if (!names_manifest(word)) {
      explainer.add_matching(word);
      continue;
    }
    const Selection selection = select_kernels({word}, {}, targets, target_of(settings));
    for (const WantedKernel& kernel : selection.kernels) explainer.add_wanted(kernel);
    for (const CarriedEntry& entry : selection.entries) {
      if (is_compiled(entry.space)) explainer.add_wanted(entry);
    }
  }

  if (arguments.json) {
    const auto json = [&](const Explanation& each) {
      return explanation_json(each, arguments.recipe);
    };
    print(Json::object({{"kernels", Json::array(explainer.found, json)},
                        {"faults", Json::array(explainer.faults)}})
              .line());
  } else {
    for (const Explanation& each : explainer.found) print(explanation_text(each, arguments.recipe));
    if (explainer.found.empty()) print("No kernel is in the cache.\n");
  }
  fail_on(explainer.faults);
}

}  // namespace

void declare_explain(Subcommand& command) {
  ExplainArguments& arguments = command.runs(run_explain);
  command.operands("KERNEL", arguments.kernels, 0,
                   "A name or namespace, the start of a key, or a manifest");
  declare_targets(command, arguments.targets);
  command.flag("--recipe", arguments.recipe, "Also print all that each key is made of");
  arguments.declare(command);
  command.footer("With no KERNEL, it explains the ten latest compiles.");
}

}  // namespace kernkeep::inline v1::command
