#include <fmt/core.h>

#include "cachekey/identity.hpp"
#include "cachekey/text.hpp"
#include "command/bundle/bundle_report.hpp"
#include "command/cli/failure.hpp"
#include "command/cli/subcommands.hpp"
#include "command/remote/copying.hpp"
#include "command/remote/remotes.hpp"
#include "jit/compiler.hpp"
#include "jit/toolchain.hpp"
#include "resolve/explanation.hpp"
#include "store/directory.hpp"

namespace kernkeep::inline v1::command {
namespace {

using Fate = Copying::Fate;

/// Uploads entries side by side.
class Pusher {
 public:
  Pusher(Remotes& remotes, Copying& copying) noexcept
      : session_(&remotes.session()), copying_(&copying) {}

  /// Signing vouches for an entry, so it must pass all the checks of a lookup.
  void add_file(const store::StoredFile& file, const Settings& settings) {
    const store::Lookup found = store::Directory(settings, file.space).inspect(file.file, file.key);
    if (found.entry) {
      add(file.space, file.name, found.entry->identity(), *found.entry);
    } else if (!found.fault.empty()) {
      add_new(copying_->faults, {found.fault});
      copying_->count(Fate::failed);
    }
  }

  void add_bundle(const store::OpenBundle& bundle, const std::string& path) {
    const bool is_ours =
        jit::has_compiler() && bundle.index().toolchain() == jit::toolchain_identity();
    for (const store::BundleIndex::Row& row : bundle.index().rows()) {
      const store::Entry entry = bundle.read(row);
      const auto item = resolve::Stored::in_bundle(entry.attributes().name, entry.identity(), path);
      // Under our toolchain's name, another's kernel would be a stale hit.
      if (item && (!item->kernel || is_ours)) {
        add(item->kernel ? resolve::own_space(item->kernel->recipe) : *item->space, item->name,
            item->identity, entry);
        continue;
      }
      add_new(copying_->faults,
              {fmt::format("the kernels of {} are from another toolchain; `kernkeep "
                           "precompile OLD.kkb -o NEW.kkb` rebuilds them",
                           path)});
      copying_->count(Fate::failed);
    }
  }

  void flush() {
    using Kind = store::Answer::Kind;
    for (const store::Answer& answer : session_->ask(store::Verb::flush)) {
      add_new(copying_->faults, answer.faults);
      const Fate unless_uploaded = answer.kind == Kind::entry ? Fate::present : Fate::failed;
      copying_->count(answer.kind == Kind::uploaded ? Fate::copied : unless_uploaded);
    }
    pending_ = 0;
    pending_bytes_ = 0;
  }

 private:
  void add(const store::Space& space, std::string_view name, std::string_view identity,
           const store::Entry& entry) {
    const std::string path =
        fmt::format("{}/{}", space.directory(), store::entry_file(name, Key::of(identity)));
    const std::string bytes = store::encode_entry(identity, entry.payload(), entry.attributes());
    session_->ask(store::Verb::publish, {path, bytes, ""});
    pending_bytes_ += bytes.size();
    if (++pending_ == group_entries || pending_bytes_ >= group_bytes) flush();
  }

  store::RemoteSession* session_;
  Copying* copying_;
  std::size_t pending_ = 0;
  std::uint64_t pending_bytes_ = 0;
};

void require_writing(const Remotes& remotes) {
  remotes.require();
  if (remotes.remote().is_written()) return;
  throw Error(ErrorCode::invalid_argument,
              remotes.remote().addresses().front().is_mirror()
                  ? "the first remote is a mirror, which is only read; put an s3:// address first"
                  : "KERNKEEP_SIGNING_KEY is not set, and nothing is written without it; "
                    "`kernkeep keygen NAME` makes a key");
}

void run_push(const CacheOrBundles& arguments) {
  if (arguments.directory && !arguments.bundles.empty()) {
    throw UsageError("give --cache-dir or bundles, not both");
  }
  const Settings settings =
      arguments.bundles.empty() ? arguments.settings_with_cache() : arguments.settings();
  Remotes remotes(with_patience(settings));
  require_writing(remotes);

  store::Survey cache =
      arguments.bundles.empty() ? store::survey(settings.cache_dir) : store::Survey{};
  std::erase_if(cache.entries, [](const auto& file) { return !file.space.is_current_format(); });
  std::size_t entries = cache.entries.size();
  for (const std::string& path : arguments.bundles) {
    store::Bundle(path).open(
        [&](const store::OpenBundle& bundle) { entries += bundle.index().rows().size(); });
  }

  Copying copying(entries);
  copying.faults = cache.faults;
  Pusher pusher(remotes, copying);
  for (const store::StoredFile& file : cache.entries) pusher.add_file(file, settings);
  for (const std::string& path : arguments.bundles) {
    store::Bundle(path).open(
        [&](const store::OpenBundle& bundle) { pusher.add_bundle(bundle, path); });
  }
  pusher.flush();
  copying.report(remotes.remote().addresses().front().url, arguments.json);
}

}  // namespace

void declare_push(Subcommand& command) {
  command.runs(run_push).declare_with_bundles(command);
  command.footer("It signs each entry with KERNKEEP_SIGNING_KEY, so push only what you trust.");
}

}  // namespace kernkeep::inline v1::command
