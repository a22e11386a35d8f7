#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

// The command line. CLI11 is slow to compile, so only command_line.cpp includes it. Values are kept
// as typed, for each subcommand to parse with messages of its own.
namespace kernkeep::inline v1::command {

/// Declares the arguments of one subcommand, each with the variable that receives it.
class Subcommand {
 public:
  explicit Subcommand(CLI::App& app) noexcept : app_(&app) {}

  /// Makes `run` the subcommand's action, and returns the arguments that it will be given. `run`
  /// fails by throwing UsageError or Error.
  template <class Arguments>
  Arguments& runs(void (*run)(const Arguments&)) {
    const auto arguments = std::make_shared<Arguments>();
    set_action([arguments, run] { run(*arguments); });
    return *arguments;
  }

  /// Positional arguments: exactly one, or at least `least`.
  void operand(const char* name, std::string& text, const char* help);
  void operands(const char* name, std::vector<std::string>& texts, int least, const char* help);
  /// Another program's command line, as typed: all from the first operand, or from after `--`.
  void rest(const char* name, std::vector<std::string>& words, const char* help);

  /// Starts a section of the help, for the options that follow.
  void heading(const char* text) noexcept { heading_ = text; }
  void flag(const char* names, bool& given, const char* help);
  void value(const char* names, const char* kind, std::optional<std::string>& text,
             const char* help);
  /// An option that may be repeated.
  void values(const char* names, const char* kind, std::vector<std::string>& texts,
              const char* help);

  void footer(const std::string& text);

  /// Hands what follows the subcommand's name to `rest`. Gives how many words are left to parse.
  int take_rest(int argc, char** argv) const;

 private:
  void set_action(std::function<void()> action);

  CLI::App* app_;
  const char* heading_ = "Options";
  std::vector<std::string>* rest_ = nullptr;
};

struct SubcommandDefinition {
  const char* name;
  const char* summary;
  void (*declare)(Subcommand&);
};

/// Runs the subcommand that `argv` names, or prints the help or the version. Throws UsageError, and
/// whatever the subcommand throws.
void run_command_line(const std::vector<SubcommandDefinition>& subcommands, int argc, char** argv);

}  // namespace kernkeep::inline v1::command
