#include "jit/worker/imports.hpp"

#include <algorithm>
#include <array>

#include "cachekey/targets.hpp"
#include "jit/source_names.hpp"
#include "jit/worker/elf.hpp"
#include "jit/worker/embedded.hpp"

namespace kernkeep::inline v1::worker {
namespace {

constexpr std::array common_libraries{"libm.so.6", "libc.so.6", "libgcc_s.so.1"};
// Before glibc 2.34, such as `pthread_create` and `dlopen` had libraries of their own.
constexpr std::array other_libraries{
    "libstdc++.so.6", "libmvec.so.1", "libpthread.so.0",      "libdl.so.2",
    "librt.so.1",     "libutil.so.1", "ld-linux-x86-64.so.2", "ld-linux-aarch64.so.1"};

}  // namespace

std::string_view system_library(std::string_view name, Target target) {
  return embedded_text(system_root(target).append("/usr/lib/").append(name)).value_or("");
}

std::map<std::string, Provider> providers_of(std::set<std::string> symbols, Target target) {
  // Code with no headers still calls `memcpy` or `expf`, which every architecture has by those
  // names, though not by those versions.
  const bool is_guess = !has_system(target);
  if (is_guess) target = *std::ranges::find_if(all_targets, has_system);

  std::map<std::string, Provider> providers;
  const auto search = [&](std::string_view soname, std::string_view library) {
    if (symbols.empty() || library.empty()) return;
    for (const auto& [symbol, version] : versions_in(library, symbols)) {
      if (version == "GLIBC_PRIVATE") continue;
      providers[symbol] = {soname, is_guess ? "" : version};
      symbols.erase(symbol);
    }
  };
  for (const char* soname : common_libraries) search(soname, system_library(soname, target));
  if (is_guess) return providers;
  for (const char* soname : other_libraries) search(soname, system_library(soname, target));
  // The version also keeps a host's libgomp from answering `omp_get_thread_num` for these threads.
  search(jit::openmp_library, embedded_text("/openmp/libomp.so.5").value_or(""));
  return providers;
}

std::optional<std::string_view> archive_with(std::string_view symbol, Target target) {
  for (const std::string_view name : {"libc_nonshared.a", "libgcc.a"}) {
    if (archive_defines(system_library(name, target), symbol)) return name;
  }
  return std::nullopt;
}

}  // namespace kernkeep::inline v1::worker
