// LLD reads only real files. So each embedded one that a command names is put in its place.
// All other libraries are LLD's to find.
#include <algorithm>
#include <filesystem>
#include <map>

#include "jit/source_names.hpp"
#include "jit/worker/cc/cc.hpp"
#include "jit/worker/embedded.hpp"
#include "jit/worker/frontend.hpp"
#include "jit/worker/linker_input.hpp"

namespace kernkeep::inline v1::worker::cc {
namespace {

namespace fs = std::filesystem;

/// GCC keeps the development links of these in a folder of its own.
std::string_view soname_of_gcc_library(std::string_view name) {
  if (name == "atomic") return "libatomic.so.1";
  if (name == "gfortran") return "libgfortran.so.5";
  return name == "quadmath" ? "libquadmath.so.0" : "";
}

class Command {
 public:
  explicit Command(const Words& given) {
    const std::string root_option = "--sysroot=" + builtin("");
    for (const std::string& word : given) {
      if (word.starts_with(root_option)) folder_ = word.substr(root_option.size()) + "/usr/lib/";
      if (word.starts_with("-L") && !is_the_systems(word.substr(2)))
        own_.emplace_back(word.substr(2));
    }
    for (const std::string& word : given) {
      if (!word.starts_with(root_option) && !word.starts_with("-L" + builtin(""))) add(word);
    }
  }

  // Threads would cost a small link more than they save. GNU's linker lets a version script name
  // what is not there.
  Words words{"ld.lld", "--threads=1", "--undefined-version"};

 private:
  static bool is_the_systems(const std::string& directory) {
    return directory.starts_with(builtin_root) ||
           std::ranges::count(library_directories(host_target()), directory) != 0;
  }

  void add(const std::string& word) {
    if (word == "-Bstatic" || word == "-static") is_static_ = true;
    if (word == "-Bdynamic") is_static_ = false;
    if (folder_.empty() || !add_in_place_of(word)) words.push_back(word);
  }

  bool add_in_place_of(const std::string& word) {
    if (word.starts_with("-l")) return add_library(word.substr(2));
    // The driver gives the bare name of a start file, such as crti.o, that it has not found.
    return word.ends_with(".o") && words.back() != "-o" && add_embedded(folder_ + word);
  }

  bool add_library(const std::string& name) {
    // Clang's code calls LLVM's library, and GCC's would answer for threads that it does not know.
    if (name == "omp" || name == "gomp") return add_openmp();
    // A libgcc_s.so, such as conda's, is a script that wants GCC's own folder on the search path.
    if (name != "gcc_s" && is_in_own_directory(name)) return false;
    if (name == "stdc++fs") return true;  // It is a part of libstdc++ now.
    if (is_static_) return add_embedded(folder_ + "lib" + name + ".a");
    if (const std::string_view soname = soname_of_gcc_library(name); !soname.empty()) {
      words.push_back(std::string("-l:").append(soname));
      return true;
    }
    if (!add_embedded(folder_ + "lib" + name + ".so."))
      return add_embedded(folder_ + "lib" + name + ".a");
    if (name == "c") {
      // As glibc's linker scripts do.
      add_embedded(folder_ + "libc_nonshared.a");
      words.insert(words.end(), {"--push-state", "--as-needed"});
      add_embedded(folder_ + "ld-linux");
      add_embedded(folder_ + "libmvec.so.");
      words.emplace_back("--pop-state");
    }
    return true;
  }

  bool is_in_own_directory(const std::string& name) const {
    return std::ranges::any_of(own_, [&](const fs::path& directory) {
      std::error_code ignored;
      return (!is_static_ && fs::exists(directory / ("lib" + name + ".so"), ignored)) ||
             fs::exists(directory / ("lib" + name + ".a"), ignored);
    });
  }

  /// The copy beside the worker. One with its soname that the host has loaded still comes first.
  bool add_openmp() {
    std::error_code ignored;
    const fs::path directory = fs::read_symlink("/proc/self/exe", ignored).parent_path();
    if (!fs::exists(directory / jit::openmp_library, ignored)) return false;
    words.insert(words.end(), {directory / jit::openmp_library, "-rpath", directory});
    return true;
  }

  /// Adds the file whose path starts so, if there is one.
  bool add_embedded(const std::string& start) {
    const EmbeddedFile* const file = embedded_starting(start);
    if (!file) return false;
    const auto [input, is_new] = inputs_.try_emplace(file->path, file->text);
    // LLD remembers an archive's symbols, so it need not read one twice.
    if (is_new || !file->path.ends_with(".a")) words.push_back(input->second.path());
    return true;
  }

  /// Of the embedded libraries; empty if the command has a system root of its own.
  std::string folder_;
  /// The directories that come before that folder.
  std::vector<fs::path> own_;
  bool is_static_ = false;
  std::map<std::string_view, LinkerInput> inputs_;
};

}  // namespace

int run_linker(const Words& words) {
  return run_lld(Command(words).words) ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace kernkeep::inline v1::worker::cc
