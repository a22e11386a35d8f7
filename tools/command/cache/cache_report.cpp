#include "command/cache/cache_report.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "cachekey/text.hpp"
#include "command/cli/failure.hpp"
#include "command/cli/table.hpp"
#include "command/cli/units.hpp"
#include "os/quantity.hpp"
#include "os/settings.hpp"

namespace kernkeep::inline v1::command {

void CacheArguments::declare(Subcommand& command) {
  command.value("--cache-dir", "DIR", directory, "This cache, not the environment's");
  command.flag("--json", json, "Print one JSON object");
}

Settings CacheArguments::settings() const {
  if (directory == "") throw UsageError("--cache-dir: the name is empty");
  Settings chosen = Settings::from_environment();
  os::refuse_url(directory.value_or(""), "--cache-dir");
  if (directory) chosen.cache_dir = *directory;
  return chosen;
}

Settings CacheArguments::settings_with_cache() const {
  Settings chosen = settings();
  if (chosen.cache_dir.empty()) {
    throw bad_input("there is no cache directory; set KERNKEEP_CACHE_DIR or give --cache-dir");
  }
  // The default cache is only empty until its first use, but a name that was typed may be a slip.
  if (directory && ::access(directory->c_str(), F_OK) != 0) {
    const Error failure = system_failure("open");
    throw about(shown(*directory), failure);
  }
  return chosen;
}

std::int64_t idle_seconds(const store::StoredFile& file) {
  return std::chrono::floor<std::chrono::seconds>(os::WallClock::now() - file.info.modified)
      .count();
}

std::string age_text(const store::StoredFile& file) {
  return duration_text(idle_seconds(file)) + " ago";
}

std::int64_t unix_time(const store::StoredFile& file) {
  return os::WallClock::to_time_t(file.info.modified);
}

Json file_json(const store::StoredFile& file) {
  return Json::object({{"name", file.name},
                       {"key", file.key.hex()},
                       {"space", file.space.directory()},
                       {"path", file.path},
                       {"size", file.info.size}});
}

Json claim_json(const store::StoredClaim& claim) {
  const auto& record = claim.record;
  const Json holder =
      record ? Json::object({{"host", record->host}, {"pid", record->pid}, {"job", record->job}})
             : Json();
  return file_json(claim).with(
      {{"holder", holder}, {"heartbeat", unix_time(claim)}, {"abandoned", claim.abandoned}});
}

std::string claims_text(const std::vector<store::StoredClaim>& claims) {
  if (claims.empty()) return "";
  std::vector<Row> rows{{"NAME", "HOLDER", "HEARTBEAT", "STATE", "KEY"}};
  for (const store::StoredClaim& claim : claims) {
    rows.push_back({claim.name, claim.record ? claim.record->holder() : "unknown", age_text(claim),
                    claim.abandoned ? "abandoned" : "building", claim.key.hex()});
  }
  return fmt::format("Claims:\n{}\n", table_text(rows, "<<><<"));
}

std::uint64_t total_size(const std::vector<store::StoredFile>& files) {
  std::uint64_t size = 0;
  for (const store::StoredFile& file : files) size += file.info.size;
  return size;
}

std::string entries_text(std::uint64_t count, std::uint64_t size) {
  return fmt::format("{}, {}", counted(count, "entry", "entries"), os::format_size(size));
}

void fail_on(const std::vector<std::string>& faults) {
  if (faults.size() == 1) throw Error(ErrorCode::io, shown(faults.front()));
  if (!faults.empty()) throw Error(ErrorCode::io, "parts of the cache were out of reach", faults);
}

}  // namespace kernkeep::inline v1::command
