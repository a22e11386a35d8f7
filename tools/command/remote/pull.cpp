#include <fmt/core.h>

#include <set>

#include "command/cache/cache_report.hpp"
#include "command/cli/failure.hpp"
#include "command/cli/file.hpp"
#include "command/cli/subcommands.hpp"
#include "command/remote/copying.hpp"
#include "command/remote/remotes.hpp"
#include "jit/compiler.hpp"
#include "jit/toolchain.hpp"
#include "resolve/explanation.hpp"
#include "store/bundle_format.hpp"
#include "store/directory.hpp"
#include "store/upkeep.hpp"

namespace kernkeep::inline v1::command {
namespace {

using PullFate = Copying::Fate;
using Take = std::function<void(const RemoteFile&, store::Entry)>;

struct PullArguments : CacheArguments {
  std::optional<std::string> output;
};

std::string name_in_remote(const RemoteFile& file) {
  return fmt::format("{}/{}", file.space.directory(), file.file);
}

bool is_of_another_toolchain(const store::Space& space) {
  return space.holds_kernels() && space != resolve::space_of_reductions() &&
         space != resolve::space_of_other_kernels();
}

/// Each once. Another toolchain's kernels are of use only in a bundle, to a build with no compiler.
std::vector<RemoteFile> useful_entries(Remotes& remotes, bool takes_any_toolchain,
                                       std::vector<std::string>& faults) {
  RemoteSurvey found = remotes.list(faults);
  if (found.remarks.size() == remotes.remote().addresses().size()) {
    throw Error(ErrorCode::invalid_argument, "pull needs an s3:// remote", found.remarks);
  }
  std::set<std::string> seen;
  std::erase_if(found.entries, [&](const RemoteFile& file) {
    return (is_of_another_toolchain(file.space) && !takes_any_toolchain) ||
           !file.space.is_current_format() || !seen.insert(name_in_remote(file)).second;
  });
  return std::move(found.entries);
}

void take_fetched(const RemoteFile& file, store::Answer answer, Copying& copying,
                  const Take& take) {
  try {
    if (answer.kind == store::Answer::Kind::entry) {
      store::Entry entry(std::move(answer.content));
      if (Key::of(entry.identity()) != file.key) throw store::Damage("it has another identity");
      take(file, std::move(entry));
      copying.count(PullFate::copied);
      return;
    }
    add_new(copying.faults, answer.faults.empty() ? answer.causes : answer.faults);
  } catch (const store::Damage& damage) {
    copying.faults.push_back(fmt::format("{} is not used: {}", file.path, damage.what()));
  } catch (
      const std::runtime_error& failure) {  // Of the cache directory, so the next would fail too.
    throw Error(ErrorCode::io, shown(failure.what()));
  }
  copying.count(PullFate::failed);
}

void fetch_in_groups(Remotes& remotes, std::span<const RemoteFile> files, Copying& copying,
                     const Take& take) {
  while (!files.empty()) {
    std::vector<std::string> names;
    for (std::uint64_t size = 0;
         names.size() < std::min(files.size(), group_entries) && size < group_bytes;) {
      size += files[names.size()].info.size;
      names.push_back(name_in_remote(files[names.size()]));
    }
    std::vector<store::Answer> answers = remotes.session().ask(
        store::Verb::find, std::vector<std::string_view>(names.begin(), names.end()));
    for (std::size_t i = 0; i < names.size(); ++i) {
      take_fetched(files[i], std::move(answers.at(i)), copying, take);
    }
    files = files.subspan(names.size());
  }
}

void pull_to_cache(Remotes& remotes, std::vector<RemoteFile> files, const Settings& settings,
                   Copying& copying) {
  const auto directory_of = [&](const RemoteFile& file) {
    return store::Directory(settings.cache_dir, file.space, store::Directory::use_of(settings));
  };
  std::erase_if(files, [&](const RemoteFile& file) {
    const store::Lookup found = directory_of(file).inspect(file.file, file.key);
    if (found.miss == store::Miss::damaged) {
      os::best_effort([&] { directory_of(file).remove(file.file); });
    }
    if (found.entry) copying.count(PullFate::present);
    return found.entry.has_value();
  });
  fetch_in_groups(remotes, files, copying, [&](const RemoteFile& file, const store::Entry& entry) {
    const store::EntryFrame frame(entry.identity(), entry.payload(), entry.attributes());
    directory_of(file).publish(file.file, store::new_token(), frame, /*is_copy=*/true);
    add_new(copying.faults, store::maintain(settings, file.key, frame.size()));
  });
}

void pull_to_bundle(Remotes& remotes, const std::vector<RemoteFile>& files, const std::string& path,
                    Copying& copying) {
  std::optional<OutputFile> output;
  concerning(OutputFile::name(path), [&] { output.emplace(path); });
  std::vector<store::BundleItem> items;
  fetch_in_groups(remotes, files, copying, [&](const RemoteFile& file, store::Entry entry) {
    store::BundleItem item{file.name, std::string(entry.identity())};
    if (!file.space.holds_kernels()) {
      item.identity = store::NamespacedIdentity{file.space, std::move(item.identity)}.encode();
      item.attributes = {file.name, entry.attributes().build_time};
    } else if (const auto kernel = decode_identity(item.identity)) {
      item.name = kernel->recipe.name;
    }
    item.payload = std::move(entry).take_payload();
    items.push_back(std::move(item));
  });
  if (!copying.faults.empty()) {
    throw Error(ErrorCode::io, shown(path) + " is not written, since it would not be whole",
                copying.faults);
  }
  concerning(OutputFile::name(path), [&] {
    output->write(store::encode_bundle(items, jit::toolchain_identity()));
    output->finish();
    output->commit();
  });
}

void run_pull(const PullArguments& arguments) {
  if (arguments.output && arguments.directory) throw UsageError("give --cache-dir or -o, not both");
  const Settings settings = arguments.settings();
  if (!arguments.output && settings.cache_dir.empty()) {
    throw Error(ErrorCode::invalid_argument,
                "there is no cache directory; set KERNKEEP_CACHE_DIR or give -o");
  }
  Remotes remotes(with_patience(settings));
  std::vector<std::string> faults;
  std::vector<RemoteFile> files =
      useful_entries(remotes, arguments.output && !jit::has_compiler(), faults);
  Copying copying(files.size());
  copying.faults = std::move(faults);
  if (arguments.output) {
    pull_to_bundle(remotes, files, *arguments.output, copying);
  } else {
    pull_to_cache(remotes, std::move(files), settings, copying);
  }
  if (arguments.output != "-") {
    copying.report(arguments.output.value_or(settings.cache_dir), arguments.json);
  }
}

}  // namespace

void declare_pull(Subcommand& command) {
  PullArguments& arguments = command.runs(run_pull);
  command.value("-o,--output", "FILE", arguments.output, "Write a bundle, and not to the cache");
  arguments.declare(command);
  command.footer("It takes what trusted keys have signed, less the kernels of other toolchains.");
}

}  // namespace kernkeep::inline v1::command
