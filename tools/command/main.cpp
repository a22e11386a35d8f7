#include <csignal>
#include <string_view>

#include "command/cli/failure.hpp"
#include "command/cli/subcommands.hpp"
#include "command/wrap/wrapper.hpp"

namespace kernkeep::inline v1::command {
namespace {

std::vector<SubcommandDefinition> subcommands() {
  return {
      {"run", "Run a command, and cache what its JITs and compilers build", declare_run},
      {"reduce", "Reduce an array in a .npy file", declare_reduce},
      {"precompile", "Build the kernels of a manifest, as a bundle or into the cache",
       declare_precompile},
      {"manifest", "Print the manifest that covers a cache or a bundle", declare_manifest},
      {"explain", "Say why a kernel was compiled, or would be", declare_explain},
      {"cache-key", "Print a key for a CI system's cache", declare_cache_key},
      {"ls", "List the entries of the cache, and who is building what", declare_ls},
      {"stats", "Show how full the cache is, and what it saved", declare_stats},
      {"verify", "Check every entry, and with --repair remove the bad ones", declare_verify},
      {"prune", "Remove the least recently used entries", declare_prune},
      {"doctor", "Check that the cache and the compiler work here", declare_doctor},
      {"keygen", "Make a pair of keys, for a remote or for bundles", declare_keygen},
      {"push", "Copy the cache, or bundles, to the remote", declare_push},
      {"pull", "Copy the remotes to the cache, or to a bundle", declare_pull},
      {"sign", "Sign bundles", declare_sign},
  };
}

}  // namespace
}  // namespace kernkeep::inline v1::command

int main(int argc, char** argv) {
  using namespace kernkeep::command;
  const wrap::Role role = wrap::role_of(argc > 0 ? argv[0] : "kernkeep");
  if (role != wrap::Role::command) wrap::run_wrapper(role, {argv, argv + argc});
  // So that a limit on file size is an error like a full disk. A job keeps its own choice.
  if (argc < 2 || std::string_view(argv[1]) != "run") std::signal(SIGXFSZ, SIG_IGN);
  return report_failure([&] { run_command_line(subcommands(), argc, argv); });
}
