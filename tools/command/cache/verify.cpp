#include "store/verify.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cachekey/text.hpp"
#include "command/bundle/bundle_report.hpp"
#include "command/cli/failure.hpp"
#include "command/cli/file.hpp"
#include "command/cli/subcommands.hpp"
#include "command/cli/units.hpp"
#include "command/remote/sign.hpp"

namespace kernkeep::inline v1::command {
namespace {

struct VerifyArguments : CacheOrBundles {
  bool repair = false;
  bool read_only = false;
  bool is_signed = false;
};

Json finding_json(const store::Finding& finding) {
  return file_json(finding.entry)
      .with({{"problem", name_of(finding.miss)},
             {"message", finding.message},
             {"sound", finding.sound},
             {"removed", finding.removed}});
}

std::string verification_text(const std::string& root, const store::Verification& result,
                              bool repair) {
  std::string text;
  for (const store::Finding& finding : result.findings) {
    text += fmt::format("{}{}\n", finding.removed ? "removed: " : "", shown(finding.message));
  }
  const auto untrusted = std::ranges::count(result.findings, true, &store::Finding::sound);
  text += fmt::format("{}: {} sound, {} bad", shown(root), result.sound,
                      result.findings.size() - untrusted);
  if (untrusted > 0) text += fmt::format(", {} sound but not trusted by this user", untrusted);
  if (result.skipped > 0) text += fmt::format(", {} in another release's format", result.skipped);
  if (!result.leftovers.empty()) {
    text += fmt::format(", {}{}", counted(result.leftovers.size(), "leftover"),
                        repair ? " removed" : " (harmless)");
  }
  return text + '\n';
}

void run_verify(const VerifyArguments& arguments) {
  if (arguments.repair && arguments.read_only) {
    throw UsageError("--repair and --read-only do not go together");
  }
  if (arguments.is_signed && arguments.bundles.empty()) throw UsageError("--signed needs a bundle");
  if (!arguments.bundles.empty()) {
    if (arguments.repair) throw UsageError("a bundle cannot be repaired; copy or build it again");
    if (arguments.is_signed) check_signatures(arguments.bundles, !arguments.json);
    verify_bundles(arguments);
    return;
  }
  const Settings settings = arguments.settings_with_cache();
  const store::Verification result = arguments.read_only
                                         ? store::verify_read_only(settings.cache_dir)
                                         : store::verify(settings, arguments.repair);
  if (arguments.json) {
    Json::object({{"directory", settings.cache_dir},
                  {"sound", result.sound},
                  {"skipped", result.skipped},
                  {"findings", Json::array(result.findings, finding_json)},
                  {"leftovers", Json::array(result.leftovers, file_json)},
                  {"faults", Json::array(result.faults)}})
        .print();
  } else {
    print(verification_text(settings.cache_dir, result, arguments.repair));
  }

  fail_on(result.faults);
  const auto remains_bad = [](const store::Finding& each) { return !each.removed && !each.sound; };
  if (const auto bad = std::ranges::count_if(result.findings, remains_bad)) {
    const bool curable = !arguments.repair && !arguments.read_only;
    throw io_error("{} cannot be used{}", counted(bad, "entry", "entries"),
                   curable ? "; --repair removes those that are damaged or untrusted" : "");
  }
}

}  // namespace

void declare_verify(Subcommand& command) {
  VerifyArguments& arguments = command.runs(run_verify);
  command.flag("--repair", arguments.repair, "Remove damaged and untrusted entries, and leftovers");
  command.flag("--read-only", arguments.read_only,
               "Trust any owner, as for a directory in KERNKEEP_PATH");
  command.flag("--signed", arguments.is_signed,
               "Require that a trusted key has signed each bundle");
  arguments.declare_with_bundles(command);
  command.footer("The exit status is 1 if a bad entry remains.");
}

}  // namespace kernkeep::inline v1::command
