#include <csignal>

#include "command/cc/driver.hpp"
#include "command/cli/failure.hpp"
#include "command/cli/subcommands.hpp"

namespace kernkeep::inline v1::command {
namespace {

std::vector<SubcommandDefinition> subcommands() {
  return {
      {"reduce", "Reduce an array in a .npy file", declare_reduce},
      {"precompile", "Build the kernels of a manifest, as a bundle or into the cache",
       declare_precompile},
      {"manifest", "Print the manifest that covers a cache or a bundle", declare_manifest},
      {"explain", "Say why a kernel was compiled, or would be", declare_explain},
      {"cache-key", "Print a key for a CI system's cache", declare_cache_key},
      {"ls", "List the entries of the cache, and who is building what", declare_ls},
      {"stats", "Show how full the cache is", declare_stats},
      {"verify", "Check every entry, and with --repair remove the bad ones", declare_verify},
      {"prune", "Remove the least recently used entries", declare_prune},
      {"doctor", "Check that the cache and the compiler work here", declare_doctor},
  };
}

}  // namespace
}  // namespace kernkeep::inline v1::command

int main(int argc, char** argv) {
  using namespace kernkeep::command;
  std::signal(SIGXFSZ, SIG_IGN);  // So that a limit on file size is an error like a full disk.
  if (const auto language = cc::compiler_named(argc > 0 ? argv[0] : "")) {
    return cc::run_compiler(*language, std::vector<std::string>(argv + 1, argv + argc));
  }
  return report_failure("kernkeep: ", [&] { run_command_line(subcommands(), argc, argv); });
}
