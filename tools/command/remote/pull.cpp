#include <fmt/core.h>

#include <set>

#include "cachekey/text.hpp"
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
using Take = std::function<void(const store::StoredFile&, store::Entry)>;

struct PullArguments : CacheArguments {
  std::optional<std::string> output;
};

std::string name_in_remote(const store::StoredFile& file) {
  return fmt::format("{}/{}", file.space.directory(), file.file);
}

bool is_of_another_toolchain(const store::Space& space) {
  return space.holds_kernels() && space != resolve::space_of_reductions() &&
         space != resolve::space_of_other_kernels();
}

Error nothing_to_bundle(const Remotes& remotes, const RemoteSurvey& found) {
  if (!found.entries.empty()) {
    return {
        ErrorCode::not_cached,
        "no bundle is written, since another toolchain or release made all that the remotes hold"};
  }
  std::vector<std::string> causes = found.remarks;
  for (const store::RemoteAddress& address : remotes.remote().addresses()) {
    if (!address.is_mirror()) causes.push_back(address.url + " has no entry of a trusted key");
  }
  return {ErrorCode::not_cached,
          "no bundle is written; check KERNKEEP_REMOTE and KERNKEEP_TRUSTED_KEYS", causes};
}

/// Each once. Another toolchain's kernels are of use only in a bundle, to a build with no compiler.
std::vector<store::StoredFile> useful_entries(Remotes& remotes, bool for_bundle,
                                              std::vector<std::string>& faults) {
  const RemoteSurvey found = remotes.list(faults);
  if (found.remarks.size() == remotes.remote().addresses().size()) {
    throw Error(ErrorCode::invalid_argument, "pull needs an s3:// remote", found.remarks);
  }
  const bool takes_any_toolchain = for_bundle && !jit::has_compiler();
  std::set<std::string> seen;
  std::vector<store::StoredFile> files = found.entries;
  std::erase_if(files, [&](const store::StoredFile& file) {
    return (is_of_another_toolchain(file.space) && !takes_any_toolchain) ||
           !file.space.is_current_format() || !seen.insert(name_in_remote(file)).second;
  });
  // A cache may be filled from a remote that is still empty, but an empty bundle would be shipped.
  if (for_bundle && files.empty() && faults.empty()) throw nothing_to_bundle(remotes, found);
  return files;
}

/// A failure of the cache directory passes through, since the next entry would fail too.
void take_fetched(const store::StoredFile& file, store::Answer answer, Copying& copying,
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
  }
  copying.count(PullFate::failed);
}

void fetch_in_groups(Remotes& remotes, std::span<const store::StoredFile> files, Copying& copying,
                     const Take& take) {
  while (!files.empty()) {
    std::vector<std::string> names;
    for (std::uint64_t size = 0;
         names.size() < std::min(files.size(), group_entries) && size < group_bytes;) {
      size += files[names.size()].info.size;
      names.push_back(name_in_remote(files[names.size()]));
    }
    std::vector<store::Answer> answers =
        remotes.session().ask(store::Verb::find, store::Texts(names.begin(), names.end()));
    for (std::size_t i = 0; i < names.size(); ++i) {
      take_fetched(files[i], std::move(answers.at(i)), copying, take);
    }
    files = files.subspan(names.size());
  }
}

void pull_to_cache(Remotes& remotes, std::vector<store::StoredFile> files, const Settings& settings,
                   Copying& copying) {
  std::erase_if(files, [&](const store::StoredFile& file) {
    const store::Directory directory(settings, file.space);
    const store::Lookup found = directory.inspect(file.file, file.key);
    if (found.miss == store::Miss::damaged) os::best_effort([&] { directory.remove(file.file); });
    if (found.entry) copying.count(PullFate::present);
    return found.entry.has_value();
  });
  fetch_in_groups(
      remotes, files, copying, [&](const store::StoredFile& file, const store::Entry& entry) {
        const store::EntryFrame frame(entry.identity(), entry.payload(), entry.attributes());
        store::Directory(settings, file.space)
            .publish(file.file, store::new_token(), frame, /*is_copy=*/true);
        add_new(copying.faults, store::maintain(settings, file.key, frame.size()));
      });
}

/// False if the bundle has gone to a stream, where a report might follow it.
bool pull_to_bundle(Remotes& remotes, const std::vector<store::StoredFile>& files,
                    const std::string& path, Copying& copying) {
  WholeOutput output(path);
  std::vector<store::BundleItem> items;
  fetch_in_groups(remotes, files, copying, [&](const store::StoredFile& file, store::Entry entry) {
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
  output.commit(store::encode_bundle(items, jit::toolchain_identity()));
  return !output.destination().empty();
}

void run_pull(const PullArguments& arguments) {
  if (arguments.output && arguments.directory) throw UsageError("give --cache-dir or -o, not both");
  const Settings settings = arguments.settings();
  if (!arguments.output && settings.cache_dir.empty()) {
    throw bad_input("there is no cache directory; set KERNKEEP_CACHE_DIR or give -o");
  }
  Remotes remotes(with_patience(settings));
  std::vector<std::string> faults;
  std::vector<store::StoredFile> files =
      useful_entries(remotes, arguments.output.has_value(), faults);
  Copying copying(files.size());
  copying.faults = std::move(faults);
  if (!arguments.output) {
    pull_to_cache(remotes, std::move(files), settings, copying);
    copying.report(settings.cache_dir, arguments.json);
  } else if (pull_to_bundle(remotes, files, *arguments.output, copying)) {
    copying.report(*arguments.output, arguments.json);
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
