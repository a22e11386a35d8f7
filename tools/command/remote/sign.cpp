#include "command/remote/sign.hpp"

#include <fmt/core.h>

#include <array>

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

std::string whole_file(const std::string& path, std::size_t most) {
  return concerning(shown(path), [&] { return InputFile(path).read_rest(most); });
}

void run_sign(const SignArguments& arguments) {
  Remotes helper(keys_alone());
  for (const std::string& path : arguments.bundles) {
    read_bundle(path).require_sound();
    const std::string bundle = whole_file(path, largest_signed_bundle);
    const std::string signature =
        helper.session()
            .ask(store::Verb::sign, std::array<std::string_view, 1>{bundle})
            .at(0)
            .content;
    concerning(shown(path + ".sig"), [&] {
      OutputFile file(path + ".sig");
      file.write(signature);
      file.finish();
      file.commit();
    });
    print(fmt::format("{0}: signed in {0}.sig\n", shown(path)));
  }
}

}  // namespace

void check_signatures(const std::vector<std::string>& bundles, bool names_signers) {
  Remotes helper(keys_alone());
  for (const std::string& path : bundles) {
    const std::string bundle = whole_file(path, largest_signed_bundle);
    const std::string signature = whole_file(path + ".sig", largest_signature);
    const std::string signer = concerning(shown(path), [&] {
      const std::array<std::string_view, 2> texts{bundle, signature};
      return helper.session().ask(store::Verb::check, texts).at(0).content;
    });
    if (names_signers) print(fmt::format("{}: signed by {}\n", shown(path), signer));
  }
}

void declare_sign(Subcommand& command) {
  command.operands("BUNDLE", command.runs(run_sign).bundles, 1, "Its signature goes to BUNDLE.sig");
  command.footer("It signs with KERNKEEP_SIGNING_KEY, and `kernkeep verify --signed` checks.");
}

}  // namespace kernkeep::inline v1::command
