#include "command/remote/remote_report.hpp"

#include <fmt/core.h>

#include "command/cli/failure.hpp"
#include "command/cli/file.hpp"
#include "command/cli/table.hpp"
#include "command/remote/remotes.hpp"
#include "os/directory.hpp"
#include "os/quantity.hpp"

namespace kernkeep::inline v1::command {
namespace {

/// The entries of one space of one signer in one remote.
struct Folder {
  std::string place;
  store::Space space;
  std::vector<store::StoredFile> entries{};
};

std::vector<Folder> folders_of(const RemoteSurvey& found) {
  std::vector<Folder> folders;
  for (const store::StoredFile& entry : found.entries) {
    const std::string place = os::parent_of(os::parent_of(entry.path));
    if (folders.empty() || folders.back().place != place || folders.back().space != entry.space) {
      folders.push_back({place, entry.space});
    }
    folders.back().entries.push_back(entry);
  }
  return folders;
}

std::string closing_text(const RemoteSurvey& found) {
  std::string text;
  for (const std::string& remark : found.remarks) text += shown(remark) + '\n';
  return fmt::format("{}{} of trusted keys\n", text,
                     entries_text(found.entries.size(), total_size(found.entries)));
}

Json remote_entry_json(const store::StoredFile& entry) {
  return file_json(entry).with({{"written", unix_time(entry)}});
}

std::string listing_text(const RemoteSurvey& found) {
  std::string text;
  for (const Folder& folder : folders_of(found)) {
    std::vector<Row> rows{{"NAME", "SIZE", "WRITTEN", "KEY"}};
    for (const store::StoredFile& entry : folder.entries) {
      rows.push_back(
          {entry.name, os::format_size(entry.info.size), age_text(entry), entry.key.hex()});
    }
    text += fmt::format("{}/{}:\n{}\n", shown(folder.place), folder.space.directory(),
                        table_text(rows, "<>><"));
  }
  return text + claims_text(found.claims) + closing_text(found);
}

Json folder_json(const Folder& folder) {
  return Json::object({{"place", folder.place},
                       {"space", folder.space.directory()},
                       {"entries", folder.entries.size()},
                       {"size", total_size(folder.entries)}});
}

}  // namespace

void AnyTier::declare_with_remote(Subcommand& command) {
  command.flag("--remote", remote, "The remotes of KERNKEEP_REMOTE, not the cache");
  declare_with_bundles(command);
}

bool AnyTier::names_remote() const {
  if (remote && (directory || !bundles.empty())) {
    throw UsageError("--remote does not go with a cache or a bundle");
  }
  return remote;
}

void list_remotes(const AnyTier& arguments) {
  std::vector<std::string> faults;
  const RemoteSurvey found = Remotes(arguments.settings()).list(faults);
  if (arguments.json) {
    Json::object({{"entries", Json::array(found.entries, remote_entry_json)},
                  {"claims", Json::array(found.claims, claim_json)},
                  {"faults", Json::array(faults)}})
        .print();
  } else {
    print(listing_text(found));
  }
  fail_on(faults);
}

void total_remotes(const AnyTier& arguments) {
  std::vector<std::string> faults;
  const RemoteSurvey found = Remotes(arguments.settings()).list(faults);
  const std::vector<Folder> folders = folders_of(found);
  if (arguments.json) {
    Json::object({{"entries", found.entries.size()},
                  {"size", total_size(found.entries)},
                  {"claims", found.claims.size()},
                  {"spaces", Json::array(folders, folder_json)},
                  {"faults", Json::array(faults)}})
        .print();
  } else {
    std::vector<Row> rows{{"REMOTE AND SIGNER", "SPACE", "ENTRIES", "SIZE"}};
    for (const Folder& folder : folders) {
      rows.push_back({folder.place, folder.space.directory(), std::to_string(folder.entries.size()),
                      os::format_size(total_size(folder.entries))});
    }
    print((folders.empty() ? "" : table_text(rows, "<<>>") + '\n') + closing_text(found));
  }
  fail_on(faults);
}

std::vector<Finding> examine_remotes(const Settings& settings) {
  using Kind = store::Answer::Kind;
  std::vector<Finding> findings;
  try {
    Remotes remotes(settings);
    if (!remotes.is_set()) return findings;
    for (const store::Answer& answer : remotes.session().ask(store::Verb::examine)) {
      Finding& finding = findings.emplace_back("remote", Finding::Status::ok, answer.content);
      if (answer.kind == Kind::warning) finding.status = Finding::Status::warning;
      if (answer.kind == Kind::problem) finding.status = Finding::Status::problem;
      if (!answer.causes.empty()) finding.advice = answer.causes.front();
    }
  } catch (const Error& error) {
    findings.push_back({"remote", Finding::Status::problem, error.summary()});
  }
  return findings;
}

}  // namespace kernkeep::inline v1::command
