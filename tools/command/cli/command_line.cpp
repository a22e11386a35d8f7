#include "command/cli/command_line.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <string_view>

#include "cachekey/spelling.hpp"
#include "command/cli/failure.hpp"
#include "command/cli/file.hpp"

namespace kernkeep::inline v1::command {
namespace {

CLI::callback_t append_to(std::vector<std::string>& texts) {
  return [&texts](const CLI::results_t& given) {
    texts.insert(texts.end(), given.begin(), given.end());
    return true;
  };
}

CLI::callback_t keep_one(auto& text) {
  return [&text](const CLI::results_t& given) {
    text = given.front();
    return true;
  };
}

/// Refuses a word that is no subcommand with the nearest one, which CLI11 does not offer.
void check_subcommand(const std::vector<SubcommandDefinition>& subcommands, std::string_view word) {
  if (word.starts_with('-')) return;
  std::vector<std::string_view> names;
  names.reserve(subcommands.size());
  for (const SubcommandDefinition& subcommand : subcommands) names.emplace_back(subcommand.name);
  as_usage([&] { choose_name(word, names, "command"); });
}

}  // namespace

void Subcommand::operand(const char* name, std::string& text, const char* help) {
  app_->add_option(name, keep_one(text), help)->required();
}

void Subcommand::operands(const char* name, std::vector<std::string>& texts, int least,
                          const char* help) {
  // The first is declared apart, because in a list CLI11 takes a file named "[a]" for "a".
  app_->add_option(name, append_to(texts), help)->required(least > 0);
  app_->add_option("MORE", append_to(texts))->expected(1, -1)->allow_extra_args()->group("");
}

void Subcommand::rest(const char* name, std::vector<std::string>& words, const char* help) {
  app_->add_option(name, append_to(words), help);
  rest_ = &words;
}

int Subcommand::take_rest(int argc, char** argv) const {
  if (rest_ == nullptr || argc < 3 || !app_->check_name(argv[1])) return argc;
  const bool has_mark = std::string_view(argv[2]) == "--";
  if (!has_mark && argv[2][0] == '-') return argc;
  rest_->assign(argv + (has_mark ? 3 : 2), argv + argc);
  return 2;
}

void Subcommand::flag(const char* names, bool& given, const char* help) {
  app_->add_flag_callback(names, [&given] { given = true; }, help)->group(heading_);
}

void Subcommand::value(const char* names, const char* kind, std::optional<std::string>& text,
                       const char* help) {
  app_->add_option(names, keep_one(text), help)->type_name(kind)->group(heading_);
}

void Subcommand::values(const char* names, const char* kind, std::vector<std::string>& texts,
                        const char* help) {
  app_->add_option(names, append_to(texts), help)
      ->type_name(kind)
      ->group(heading_)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void Subcommand::footer(const std::string& text) { app_->footer(text); }

void Subcommand::set_action(std::function<void()> action) { app_->callback(std::move(action)); }

void run_command_line(const std::vector<SubcommandDefinition>& subcommands, int argc, char** argv) {
  CLI::App app("Compiles a job's code once, for all the processes that share a cache.", "kernkeep");
  app.get_formatter()->column_width(26);
  app.get_formatter()->label("REQUIRED", "");
  app.set_version_flag("--version", "kernkeep " KERNKEEP_VERSION, "Print the version and exit");
  app.require_subcommand(1);
  for (const auto& [name, summary, declare] : subcommands) {
    Subcommand subcommand(*app.add_subcommand(name, summary)->ignore_case());
    declare(subcommand);
    argc = subcommand.take_rest(argc, argv);
  }
  app.footer(R"(`kernkeep SUBCOMMAND --help` describes each subcommand.
The cache is $KERNKEEP_CACHE_DIR, else $XDG_CACHE_HOME/kernkeep, else ~/.cache/kernkeep.
Exit status: 0 success, 1 failure, 2 wrong usage.)");

  if (argc > 1) check_subcommand(subcommands, argv[1]);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    print(app.help());
  } catch (const CLI::CallForVersion& version) {
    print(fmt::format("{}\n", version.what()));
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    throw UsageError(fmt::format("{} (see `kernkeep {}--help`)", shown(error.what()),
                                 chosen.empty() ? "" : chosen.front()->get_name() + " "));
  }
}

}  // namespace kernkeep::inline v1::command
