#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "cachekey/text.hpp"
#include "command/bundle/depfile.hpp"
#include "command/bundle/parallel_build.hpp"
#include "command/cli/file.hpp"
#include "command/cli/notation.hpp"
#include "command/cli/subcommands.hpp"
#include "command/cli/units.hpp"
#include "command/wrap/precompiling.hpp"
#include "jit/compiler.hpp"
#include "jit/toolchain.hpp"
#include "os/cpus.hpp"
#include "os/quantity.hpp"
#include "resolve/explanation.hpp"
#include "store/cache.hpp"

namespace kernkeep::inline v1::command {
namespace {

constexpr std::int64_t most_jobs = 1024;

struct PrecompileArguments {
  std::vector<std::string> inputs;
  std::vector<std::string> caches;
  std::vector<std::string> targets;
  std::optional<std::string> output;
  std::optional<std::string> depfile;
  std::optional<std::string> jobs;
  bool check = false;
};

std::size_t jobs_of(const PrecompileArguments& arguments) {
  if (!arguments.jobs) return os::default_threads();
  const std::int64_t jobs = parse_integer(*arguments.jobs, "-j");
  if (jobs < 1 || jobs > most_jobs) {
    throw expected(fmt::format("1 to {}", most_jobs), *arguments.jobs, "-j");
  }
  return jobs;
}

Settings compiling_settings(const Selection& selection) {
  if (!selection.kernels.empty() && !jit::has_compiler()) {
    throw Error(ErrorCode::compile_failed, std::string(jit::missing_compiler()));
  }
  // What is made must come from this toolchain, wherever the job is told to run kernels from.
  Settings settings = Settings::from_environment();
  settings.path.clear();
  settings.no_compile = false;
  return settings;
}

std::string and_entries(const Selection& selection, const std::string& share = "") {
  if (selection.entries.empty()) return "";
  return " and " + share + counted(selection.entries.size(), "stored entry", "stored entries");
}

std::string summary(const Selection& selection, const Build& build) {
  return fmt::format("{} ({} compiled, {} already cached){}",
                     counted(build.objects.size(), "kernel"), build.compiles,
                     build.objects.size() - build.compiles, and_entries(selection));
}

void fill_cache(Selection selection, std::size_t jobs) {
  Settings settings = compiling_settings(selection);
  if (settings.cache_dir.empty()) {
    throw bad_input("there is no cache directory; set KERNKEEP_CACHE_DIR or give -o");
  }
  const Build build = build_in_parallel(selection.kernels, settings, jobs);
  settings.remote.clear();  // What is only copied is not ours to sign.
  for (const Item& entry : selection.entries) {
    const store::Cache cache(settings, *entry.space);
    store::Cache::Reservation place(cache, {entry.name, entry.identity});
    if (place.is_open()) place.publish(entry.payload, entry.build_time);
  }
  // Elsewhere a cache that keeps nothing only costs time. Here it is the whole purpose.
  std::size_t lost = 0;
  const auto look_for = [&](const store::Space& space, const store::Wanted& wanted) {
    if (store::Cache(settings, space).find(wanted).kind != store::Outcome::Kind::hit) ++lost;
  };
  for (const WantedKernel& kernel : selection.kernels) {
    look_for(resolve::own_space(kernel.recipe),
             {kernel.recipe.name, encode_identity(kernel.recipe, kernel.target)});
  }
  for (const Item& entry : selection.entries) look_for(*entry.space, {entry.name, entry.identity});
  if (lost > 0) {
    throw io_error("{} did not keep {} of {}; see `kernkeep doctor`", shown(settings.cache_dir),
                   lost, counted(selection.kernels.size(), "kernel") + and_entries(selection));
  }
  print(fmt::format("{}: {}\n", shown(settings.cache_dir), summary(selection, build)));
}

void refuse_to_replace_source(const std::string& path, const Selection& selection) {
  std::error_code absent;
  for (const std::string& file : selection.files) {
    if (std::filesystem::equivalent(file, path, absent) && !is_bundle_file(file)) {
      throw UsageError(shown(path) + " is one of the inputs, and would be lost");
    }
  }
}

void write_bundle(const PrecompileArguments& arguments, Selection selection, std::size_t jobs) {
  // Opened first, so that a slip in a name does not cost the whole build.
  refuse_to_replace_source(*arguments.output, selection);
  WholeOutput output(*arguments.output);
  std::optional<WholeOutput> depfile;
  if (arguments.depfile) {
    refuse_to_replace_source(*arguments.depfile, selection);
    depfile.emplace(*arguments.depfile);
  }
  if (depfile && !output.destination().empty() && depfile->destination() == output.destination()) {
    throw UsageError("-o and --depfile name the same file");
  }
  const std::string rule = concerning("--depfile", [&] {
    return depfile ? dependency_rule(*arguments.output, selection.files) : "";
  });
  Build build = build_in_parallel(selection.kernels, compiling_settings(selection), jobs);

  std::vector<store::BundleItem> items;
  items.reserve(selection.kernels.size() + selection.entries.size());
  for (const WantedKernel& kernel : selection.kernels) {
    items.push_back({kernel.recipe.name, encode_identity(kernel.recipe, kernel.target),
                     std::move(build.objects[items.size()])});
  }
  for (Item& entry : selection.entries) {
    items.push_back({entry.name,
                     entry.identity_in_bundle(),
                     std::move(entry.payload),
                     {entry.name, entry.build_time}});
  }
  const std::string bytes = store::encode_bundle(items, jit::toolchain_identity());
  if (depfile) depfile->commit(rule);
  output.commit(bytes);
  if (output.destination().empty()) return;
  print(fmt::format("{}: {}, {}\n", shown(*arguments.output), summary(selection, build),
                    os::format_size(bytes.size())));
}

void check_coverage(const PrecompileArguments& arguments, std::set<Target> targets) {
  const BundleContents bundle = read_bundle(*arguments.output);
  bundle.require_sound();
  std::set<Key> present;
  for (const Item& item : bundle.items) {
    present.insert(Key::of(item.identity_in_bundle()));
    if (item.kernel && arguments.targets.empty()) targets.insert(item.kernel->target);
  }
  Selection selection =
      select_kernels(arguments.inputs, arguments.caches, targets, host_target(), {bundle.path});
  wrap::rebuild_old_recipes(selection);
  const store::Bundle searched(bundle.path);
  const resolve::Inventory inventory({}, {&searched});
  std::vector<std::string> missing;
  for (const WantedKernel& kernel : selection.kernels) {
    if (present.contains(kernel.key)) continue;
    const auto nearest = resolve::find_nearest(kernel, inventory.relatives(kernel.recipe.name));
    missing.push_back(kernel.label() +
                      (nearest ? "; it differs in " + shown(nearest->reason()) : ""));
  }
  const std::size_t lacking = missing.size();
  for (const Item& entry : selection.entries) {
    if (present.contains(Key::of(entry.identity_in_bundle()))) continue;
    missing.push_back(
        fmt::format("{}: the entry {} of {}", shown(entry.place), entry.key.hex(), entry.name));
  }
  const std::string kernels = counted(selection.kernels.size(), "kernel");
  if (missing.empty()) {
    print(fmt::format("{} covers all of {}{}\n", shown(bundle.path), kernels,
                      and_entries(selection)));
    return;
  }
  const std::string entries =
      and_entries(selection, fmt::format("{} of ", missing.size() - lacking));
  throw Error(ErrorCode::not_cached,
              fmt::format("{} lacks {} of {}{}", shown(bundle.path), lacking, kernels, entries),
              missing);
}

void run_precompile(const PrecompileArguments& typed) {
  PrecompileArguments arguments = typed;
  if (arguments.check && !arguments.output) {
    if (arguments.inputs.empty() || !is_bundle_file(arguments.inputs.back())) {
      throw UsageError("--check needs the bundle, last or after -o");
    }
    arguments.output = arguments.inputs.back();
    arguments.inputs.pop_back();
  }
  if (arguments.inputs.empty() && arguments.caches.empty()) {
    throw UsageError("give a manifest, a bundle or --from-cache");
  }
  if (arguments.output == "") throw UsageError("-o: the name is empty");
  if (std::ranges::count(arguments.caches, "") > 0) {
    throw UsageError("--from-cache: the name is empty");
  }
  if (arguments.depfile && !arguments.output) throw UsageError("--depfile needs -o");
  const std::set<Target> targets = parse_targets(arguments.targets);
  const std::size_t jobs = jobs_of(arguments);
  if (arguments.check) {
    check_coverage(arguments, targets);
    return;
  }

  Selection selection = select_kernels(arguments.inputs, arguments.caches, targets,
                                       target_of(Settings::from_environment()));
  wrap::rebuild_old_recipes(selection);
  wrap::require_entries_for(targets, selection);
  if (arguments.output) {
    write_bundle(arguments, std::move(selection), jobs);
    return;
  }
  fill_cache(std::move(selection), jobs);
}

}  // namespace

void declare_precompile(Subcommand& command) {
  PrecompileArguments& arguments = command.runs(run_precompile);
  command.operands("INPUT", arguments.inputs, 0, "Manifests, or bundles to rebuild");
  command.values("--from-cache", "DIR", arguments.caches,
                 "Also all that this cache holds, in every loop shape");
  declare_targets(command, arguments.targets);
  command.value("-o,--output", "FILE", arguments.output, "Write a bundle; without, fill the cache");
  command.value("-j,--jobs", "N", arguments.jobs,
                "Compile so many at once; by default one a usable CPU");
  command.flag("--check", arguments.check, "Only say whether the bundle covers the inputs");
  command.value("--depfile", "FILE", arguments.depfile, "Write the files read as a rule for Make");
  command.footer(R"(A manifest is TOML:
  [[reduction]]
  ops = ["mean", "nanstd", "median"]
  dtypes = ["float32", "float64"]
Without --target, a manifest is built for this machine and a stored kernel for its own Target.)");
}

}  // namespace kernkeep::inline v1::command
