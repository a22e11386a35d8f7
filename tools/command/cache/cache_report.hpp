#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "command/cli/command_line.hpp"
#include "command/cli/json.hpp"
#include "kernkeep/settings.hpp"
#include "store/survey.hpp"

// What the subcommands that look after a cache have in common.
namespace kernkeep::inline v1::command {

struct CacheArguments {
  std::optional<std::string> directory;
  bool json = false;

  /// Declares `--cache-dir` and `--json`.
  void declare(Subcommand& command);
  /// The environment's, with the directory that was named. Throws Error for a bad variable.
  Settings settings() const;
  /// The same, but also throws if there is no cache, or if one that was named does not exist.
  Settings settings_with_cache() const;
};

/// Seconds since a file was last written or marked as used.
std::int64_t idle_seconds(const store::StoredFile& file);
/// Such as "5 min ago".
std::string age_text(const store::StoredFile& file);
/// The same moment in seconds since 1970.
std::int64_t unix_time(const store::StoredFile& file);

Json file_json(const store::StoredFile& file);
Json claim_json(const store::StoredClaim& claim);
/// A table under a heading; empty if there are none.
std::string claims_text(const std::vector<store::StoredClaim>& claims);
std::uint64_t total_size(const std::vector<store::StoredFile>& files);
/// Such as "3 entries, 41.0 KiB".
std::string entries_text(std::uint64_t count, std::uint64_t size);

/// Throws an Error that lists `faults`, if there are any. It comes after the report, which is then
/// known to be incomplete.
void fail_on(const std::vector<std::string>& faults);

}  // namespace kernkeep::inline v1::command
