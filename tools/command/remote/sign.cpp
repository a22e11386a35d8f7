#include "command/remote/sign.hpp"

#include <fmt/core.h>

#include "command/bundle/bundle_report.hpp"
#include "command/cli/failure.hpp"
#include "command/cli/file.hpp"
#include "command/cli/subcommands.hpp"
#include "command/remote/remotes.hpp"

namespace kernkeep::inline v1::command {
namespace {

constexpr std::size_t largest_signed_bundle = std::size_t{16} << 30;
constexpr std::size_t largest_signature = std::size_t{1} << 20;

struct SignArguments {
  std::vector<std::string> bundles;
};

Settings keys_alone() {
  Settings settings = Settings::from_environment();
  settings.remote.clear();
  return settings;
}

void run_sign(const SignArguments& arguments) {
  Remotes helper(keys_alone());
  for (const std::string& path : arguments.bundles) {
    read_bundle(path).require_sound();
    const std::string bundle = read_whole(path, largest_signed_bundle);
    const std::string signature = helper.session().ask(store::Verb::sign, {bundle}).at(0).content;
    WholeOutput(path + ".sig").commit(signature);
    print(fmt::format("{0}: signed in {0}.sig\n", shown(path)));
  }
}

}  // namespace

void check_signatures(const std::vector<std::string>& bundles, bool names_signers) {
  Remotes helper(keys_alone());
  for (const std::string& path : bundles) {
    const std::string bundle = read_whole(path, largest_signed_bundle);
    const std::string signature = read_whole(path + ".sig", largest_signature);
    const std::string signer = concerning(shown(path), [&] {
      return helper.session().ask(store::Verb::check, {bundle, signature}).at(0).content;
    });
    if (names_signers) print(fmt::format("{}: signed by {}\n", shown(path), signer));
  }
}

void declare_sign(Subcommand& command) {
  command.operands("BUNDLE", command.runs(run_sign).bundles, 1, "Its signature goes to BUNDLE.sig");
  command.footer("It signs with KERNKEEP_SIGNING_KEY, and `kernkeep verify --signed` checks.");
}

}  // namespace kernkeep::inline v1::command
