
#include <algorithm>

#include "command/cache/cache_report.hpp"
#include "command/cache/diagnosis.hpp"
#include "command/cli/failure.hpp"
#include "command/cli/file.hpp"
#include "command/cli/subcommands.hpp"
#include "command/cli/table.hpp"
#include "command/cli/units.hpp"
#include "command/run/jits.hpp"

namespace kernkeep::inline v1::command {
namespace {

const char* status_text(Finding::Status status) {
  constexpr const char* names[] = {"ok", "warning", "problem"};
  return names[static_cast<int>(status)];
}

Json check_json(const Finding& finding) {
  std::string detail = finding.detail;
  for (const std::string& cause : finding.causes) detail += "\n  " + cause;
  return Json::object({{"check", finding.check},
                       {"status", status_text(finding.status)},
                       {"detail", detail},
                       {"advice", finding.advice.empty() ? Json() : Json(finding.advice)}});
}

std::string findings_text(const std::vector<Finding>& findings) {
  std::vector<Row> rows;
  for (const Finding& finding : findings) {
    rows.push_back({status_text(finding.status), finding.check, finding.detail});
    for (const std::string& cause : finding.causes) rows.push_back({"", "", "  " + cause});
    if (!finding.advice.empty()) rows.push_back({"", "", "-> " + finding.advice});
  }
  return table_text(rows, "<<<");
}

void run_doctor(const CacheArguments& arguments) {
  const std::vector<Finding> findings = with_jits(diagnose([&] { return arguments.settings(); }));
  const auto problems = std::ranges::count(findings, Finding::Status::problem, &Finding::status);
  if (arguments.json) {
    Json::object({{"problems", problems}, {"checks", Json::array(findings, check_json)}}).print();
  } else {
    print(findings_text(findings));
  }
  if (problems > 0) throw Error(ErrorCode::io, "found " + counted(problems, "problem"));
}

}  // namespace

void declare_doctor(Subcommand& command) {
  command.runs(run_doctor).declare(command);
  command.footer("It adds no entry. The exit status is 1 for a problem, but not for a warning.");
}

}  // namespace kernkeep::inline v1::command
