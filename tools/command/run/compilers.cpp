#include "command/run/compilers.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <optional>
#include <set>

#include "cachekey/key.hpp"
#include "command/wrap/files.hpp"
#include "command/wrap/role.hpp"
#include "command/wrap/words.hpp"
#include "kernkeep/error.hpp"
#include "os/directory.hpp"
#include "os/host.hpp"
#include "os/settings.hpp"

namespace kernkeep::inline v1::command {
namespace {

constexpr const char* wrapper_name = "kernkeep-wrap";

/// Such a program looks for the compiler on PATH too, and would take our link for it.
bool is_another_launcher(const std::string& path) {
  std::error_code ignored;
  const std::filesystem::path file = std::filesystem::canonical(path, ignored);
  return wrap::is_one_of(wrap::file_name(file.native()), {"ccache", "sccache", "distcc", "icecc"});
}

std::set<std::string> compiler_names() {
  std::set<std::string> names = {"cc", "c++", "gcc", "g++", "clang", "clang++"};
  std::set<std::string> launched;
  for (const char* const variable : {"CC", "CXX"}) {
    const wrap::Words words = wrap::split_words(os::variable(variable));
    if (words.empty() || wrap::file_name(words[0]).starts_with("kernkeep")) continue;
    if (is_another_launcher(wrap::find_compiler(words[0]).value_or(""))) {
      launched.insert(words.begin(), words.end());
    } else if (words[0].find('/') == std::string::npos && words[0] != "env") {
      names.insert(words[0]);
    }
  }
  std::erase_if(names, [&](const std::string& name) {
    const std::optional<std::string> path = wrap::find_compiler(name);
    return !path || launched.contains(name) || is_another_launcher(*path);
  });
  return names;
}

void make_link(const std::string& target, const std::string& path) {
  if (os::link_info_of(path)) return;
  if (::symlink(target.c_str(), path.c_str()) != 0 && errno != EEXIST) {
    throw os::Failure(os::Call::link, path);
  }
}

/// Build systems record where they found a compiler, so the links outlast the job, and lie in the
/// home directory if they can. A folder's name stands for all that it holds.
std::string folder_of_links(const std::set<std::string>& names) {
  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  std::string contents = program;
  for (const std::string& name : names) contents += '\n' + name;

  const std::string home = os::cache_home();
  const std::string temporary = os::variable("TMPDIR");
  const std::string own_name = fmt::format("/kernkeep-run-{}", ::geteuid());
  std::vector<std::string> causes;
  for (const std::string& root : {home.empty() ? home : home + "/kernkeep-run",
                                  (temporary.starts_with('/') ? temporary : "/tmp") + own_name}) {
    if (root.empty()) continue;
    const std::string folder = root + '/' + Key::of(contents).hex().substr(0, 16);
    try {
      std::error_code ignored;
      std::filesystem::create_directories(os::parent_of(root), ignored);
      if (root.find(':') != std::string::npos) {
        causes.push_back(root + " has a colon, so it cannot be on PATH");
      } else if (!wrap::make_own_folder(root, 022) || !wrap::make_own_folder(folder, 022)) {
        // What lies on PATH gets run, so no one else may be able to fill the folder.
        causes.push_back(root + " is not yours alone");
      } else {
        make_link(program, folder + '/' + wrapper_name);
        for (const std::string& name : names) {
          make_link(wrapper_name, fmt::format("{}/{}", folder, name));
        }
        return folder;
      }
    } catch (const os::Failure& failure) {
      causes.emplace_back(failure.what());
    }
  }
  throw Error(ErrorCode::io, "there is no place for links to kernkeep-wrap", std::move(causes));
}

/// The one that PyTorch would take.
std::optional<std::string> find_nvcc() {
  std::string home = os::variable("CUDA_HOME");
  if (home.empty()) home = os::variable("CUDA_PATH");
  if (auto on_path = wrap::find_compiler("nvcc"); on_path && home.empty()) return on_path;
  const std::string path = (home.empty() ? "/usr/local/cuda" : home) + "/bin/nvcc";
  return wrap::is_regular_file(path) ? std::optional(path) : std::nullopt;
}

/// Whether it comes through a Ninja file and a shell as one word.
bool is_plain_word(std::string_view path) {
  return path.find_first_of(" \t\n\"'`$\\&|;<>()*?[]{}#") == std::string_view::npos;
}

}  // namespace

Variables wrap_compilers() {
  const std::string folder = folder_of_links(compiler_names());
  Variables variables;
  const std::string path = os::variable("PATH");
  if (!path.starts_with(folder + ':')) {
    variables.emplace_back("PATH", folder + ':' + (path.empty() ? "/usr/bin:/bin" : path));
  }
  // No link is named nvcc, since tools find the whole toolkit from where that name lies.
  const std::string wrapper = folder + '/' + wrapper_name;
  const std::optional<std::string> nvcc = find_nvcc();
  if (nvcc && !is_another_launcher(*nvcc) && is_plain_word(wrapper + *nvcc)) {
    variables.emplace_back("PYTORCH_NVCC", wrapper + ' ' + *nvcc);
    variables.emplace_back("FLASHINFER_NVCC_LAUNCHER", wrapper);
  }
  return variables;
}

}  // namespace kernkeep::inline v1::command
