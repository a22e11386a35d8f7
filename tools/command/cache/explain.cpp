#include <fmt/core.h>

#include <algorithm>

#include "cachekey/spelling.hpp"
#include "command/bundle/selection.hpp"
#include "command/cache/cache_report.hpp"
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

using resolve::Stored;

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

/// Of one that is damaged or in a remote, only the name, the key and the place are known. The place
/// of a missing one is where it is listed.
struct Explanation : Stored {
  enum class State : std::uint8_t { stored, missing, damaged };

  State state{};
  std::optional<resolve::Nearest> nearest{};
  /// Whether a nearest kernel was looked for, which it is not for one that would simply hit.
  bool compared = false;
  /// It was stored before, so its identity is not to blame.
  std::optional<store::Eviction> eviction{};

  std::string_view noun() const { return kernel ? "kernel" : "entry"; }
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

/// By its name, also as a file has that, by the start of its key, or by its namespace.
bool word_picks(const std::string& word, std::string_view name, const Key& key,
                const std::optional<store::Space>& space) {
  if (name == word || name == store::safe_name(word) || name.starts_with(word + '-')) return true;
  if (word.size() >= shortest_key && key.hex().starts_with(word)) return true;
  if (!space || space->holds_kernels()) return false;
  const std::string name_space = space->short_name();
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
    if (!settings.cache_dir.empty()) evictions_ = store::read_evictions(settings.cache_dir);
    for (const std::string& root : resolve::directories_of(settings)) {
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
      for (const Stored& item : bundle.items) {
        if (word_picks(word, item.name, item.key, item.space)) found.push_back({item, stored});
      }
      for (const auto& [key, message] : bundle.damaged) {
        if (word_picks(word, "", key, {})) found.push_back({{"", key, bundle.path}, damaged});
      }
    }
    if (found.size() == before) add_from_remotes(word);
    if (found.size() > before) return;
    throw Error(
        ErrorCode::invalid_argument,
        fmt::format("{} is no manifest, and no stored kernel has that name or key", quote(word)),
        faults);
  }

  /// It must have its space.
  void add_wanted(const Stored& wanted) {
    Explanation& result = found.emplace_back(Explanation{wanted, missing});
    const auto settle = [&](Explanation::State state, const std::string& place) {
      result.state = state;
      result.place = place;
    };
    const Key key_in_bundle = Key::of(wanted.identity_in_bundle());
    for (const BundleContents& bundle : bundled_) {
      if (std::ranges::any_of(bundle.items,
                              [&](const Item& item) { return serves(item, wanted); })) {
        settle(stored, bundle.path);
        return;
      }
      if (std::ranges::count(bundle.damaged, key_in_bundle, &BundleContents::Damaged::key) > 0) {
        settle(damaged, bundle.path);
      }
    }
    for (const store::StoredFile& file : files_) {
      if (file.key != wanted.key || file.space != wanted.space) continue;
      settle(read_sound(file) ? stored : damaged, file.path);
      if (result.state == stored) return;
    }
    if (result.state != missing) return;
    const std::string file = store::entry_file(wanted.name, wanted.key);
    if (const auto place = remotes_.place_of(*wanted.space, file, faults)) {
      settle(stored, *place);
    } else {
      compare(result, os::WallClock::time_point::max());
    }
  }

  std::vector<Explanation> found;
  std::vector<std::string> faults;

 private:
  /// As in a lookup, a kernel of a lower level will do.
  static bool serves(const Stored& bundled, const Stored& wanted) {
    if (!wanted.kernel) return bundled.space == wanted.space && bundled.key == wanted.key;
    return bundled.kernel && runs_on(bundled.kernel->target, wanted.kernel->target) &&
           bundled.kernel->recipe == wanted.kernel->recipe;
  }

  static std::optional<Stored> read_sound(const store::StoredFile& file) {
    return store::peek(file) ? Stored::read(file) : std::nullopt;
  }

  void add_from_remotes(const std::string& word) {
    if (!remotes_.is_set()) return;
    for (const store::StoredFile& file : remotes_.list(faults).entries) {
      if (word_picks(word, file.name, file.key, file.space)) {
        found.push_back({{file.name, file.key, file.path}, stored});
      }
    }
  }

  void add_file(const store::StoredFile& file) {
    if (const auto item = read_sound(file)) {
      compare(found.emplace_back(Explanation{*item, stored}), item->written);
    } else {
      found.push_back({{file.name, file.key, file.path}, damaged});
    }
  }

  /// With what was written up to then, unless an eviction explains it.
  void compare(Explanation& result, os::WallClock::time_point until) {
    if (const auto* const eviction = store::find_eviction(evictions_, *result.space, result.key)) {
      result.eviction = *eviction;
      return;
    }
    result.compared = true;
    if (!result.kernel) {
      result.nearest =
          find_nearest_entry(neighbours_, *result.space, result.name, result.identity, until);
      return;
    }
    std::vector<Stored> earlier = inventory_.relatives(result.name, most_relatives);
    std::erase_if(earlier, [&](const Stored& other) { return other.written > until; });
    result.nearest = resolve::find_nearest(*result.kernel, earlier, result.space);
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

std::vector<resolve::Part> parts_of(const Explanation& subject) {
  if (subject.kernel) return resolve::parts_of(*subject.kernel);
  if (subject.space) return {resolve::identity_part(subject.identity)};
  return {};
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

Json explanation_json(const Explanation& subject, bool with_recipe) {
  Json json =
      Json::object({{"name", subject.name},
                    {"key", subject.key.hex()},
                    {"target", subject.kernel ? Json(name_of(subject.kernel->target)) : Json()},
                    {"state", subject.state_name()},
                    {"place", subject.place},
                    {"reason", subject.reason()},
                    {"bound", subject.eviction ? Json(subject.eviction->setting()) : Json()},
                    {"nearest", subject.nearest ? nearest_json(*subject.nearest) : Json()}});
  if (!with_recipe) return json;
  const auto part_json = [](const resolve::Part& part) {
    return Json::object({{"what", part.label}, {"text", part.text}});
  };
  return std::move(json).with({{"recipe", Json::array(parts_of(subject), part_json)}});
}

std::string explanation_text(const Explanation& subject, bool with_recipe) {
  std::string text = fmt::format(
      "{}{}{}, key {}\n  {}, {} {}\n", shown(subject.name), subject.kernel ? " for " : "",
      subject.kernel ? name_of(subject.kernel->target) : "", subject.key.hex(),
      subject.state_name(), subject.state == missing ? "and listed at" : "in",
      shown(subject.place));
  if (subject.eviction) {
    const auto since = os::WallClock::now() - subject.eviction->time;
    text +=
        fmt::format("  the same {} was evicted {} ago, to stay within {}\n", subject.noun(),
                    duration_text(since / std::chrono::seconds(1)), subject.eviction->setting());
  } else if (subject.nearest) {
    for (const std::string& line : subject.nearest->describe(subject.noun())) {
      text += fmt::format("  {}\n", shown(line));
    }
  } else if (subject.compared) {
    text +=
        fmt::format("  there is no earlier {} of this name to compare it with\n", subject.noun());
  }
  if (!with_recipe) return text;
  for (const resolve::Part& part : parts_of(subject)) {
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
    for (const WantedKernel& kernel : selection.kernels) {
      explainer.add_wanted(*Stored::in_space(resolve::own_space(kernel.recipe), "",
                                             encode_identity(kernel.recipe, kernel.target),
                                             kernel.place));
    }
    for (const Item& entry : selection.entries) {
      if (is_compiled(*entry.space)) explainer.add_wanted(entry);
    }
  }

  if (arguments.json) {
    const auto json = [&](const Explanation& each) {
      return explanation_json(each, arguments.recipe);
    };
    Json::object({{"kernels", Json::array(explainer.found, json)},
                  {"faults", Json::array(explainer.faults)}})
        .print();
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
