// A step of the build: the worker's compiler, without its preludes.
//
// usage: kernkeep_make_preludes PRELUDE ["EMBEDDED_PATH FILE"...]
//
// It precompiles the prelude for each Target, into the current directory. The profiles' headers
// are given as files, so that a change to them does not link this program again.

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <iterator>
#include <vector>

#include "cachekey/targets.hpp"
#include "jit/worker/arguments.hpp"
#include "jit/worker/embedded.hpp"
#include "jit/worker/frontend.hpp"
#include "jit/worker/preludes.hpp"

namespace kernkeep::inline v1::worker {
namespace {

std::vector<EmbeddedFile>& given_files() {
  static std::vector<EmbeddedFile> files;
  return files;
}

bool write_prelude(const Prelude& prelude, Target target) {
  const auto names = precompile_header(prelude_arguments(prelude, target));
  if (!names) return false;
  std::ofstream list(prelude.file(target).append(names_suffix));
  for (const std::string& name : *names) list << '\n' << name;
  return static_cast<bool>(list << '\n' << std::flush);
}

bool write_preludes(const std::vector<std::string_view>& arguments) {
  std::deque<std::string> texts;
  for (const std::string_view argument : arguments) {
    const std::size_t space = argument.find(' ');
    if (space == std::string_view::npos) continue;
    std::ifstream file{std::string(argument.substr(space + 1))};
    if (!file) return false;
    texts.emplace_back(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
    given_files().push_back({argument.substr(0, space), texts.back()});
  }
  std::ranges::sort(given_files(), {}, &EmbeddedFile::path);

  const auto profile = std::ranges::find(profiles(), arguments.at(0), &Profile::name);
  const Prelude prelude{profile == profiles().end() ? nullptr : &*profile};
  for (const Target target : all_targets) {
    if (!prelude.is_made_for(target)) continue;
    const pid_t child = ::fork();
    if (child < 0) return false;
    if (child == 0) ::_exit(write_prelude(prelude, target) ? EXIT_SUCCESS : EXIT_FAILURE);
  }
  bool succeeded = true;
  for (int status = 0; ::wait(&status) > 0;) succeeded = succeeded && status == 0;
  return succeeded;
}

}  // namespace

std::span<const EmbeddedFiles> all_files() {
  static const std::array<EmbeddedFiles, 2> lists{system_files(), given_files()};
  return lists;
}

}  // namespace kernkeep::inline v1::worker

int main(int argc, char** argv) {
  return kernkeep::worker::write_preludes({argv + 1, argv + argc}) ? EXIT_SUCCESS : EXIT_FAILURE;
}
