#include "jit/worker/imports.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "cachekey/spelling.hpp"
#include "cachekey/targets.hpp"
#include "jit/source_names.hpp"
#include "jit/worker/embedded.hpp"

namespace kernkeep::inline v1::worker {
namespace {

constexpr auto common_libraries =
    std::to_array<std::string_view>({"libm.so.6", "libc.so.6", "libgcc_s.so.1"});
constexpr auto other_libraries = std::to_array<std::string_view>(
    {"libstdc++.so.6", "libmvec.so.1", "ld-linux-x86-64.so.2", "ld-linux-aarch64.so.1"});

/// What follows `start` on the line of the embedded `list` that begins with it.
std::optional<std::string_view> rest_of_line(const std::string& list, std::string_view start) {
  const std::string_view text = embedded_text(list).value_or("");
  const std::string wanted = std::string("\n").append(start);
  const void* const found = ::memmem(text.data(), text.size(), wanted.data(), wanted.size());
  if (!found) return std::nullopt;
  const std::string_view rest =
      text.substr(static_cast<const char*>(found) - text.data() + wanted.size());
  return rest.substr(0, rest.find('\n'));
}

std::optional<Provider> search(const std::string& directory, std::string_view soname,
                               std::string_view symbol) {
  const std::string list = directory + std::string(soname);
  // Two signs mark the current version; one marks a version that is kept for old programs.
  const auto version = rest_of_line(list, std::string(symbol) + "@@");
  if (!version || *version == "GLIBC_PRIVATE") return std::nullopt;
  return Provider{soname, *version};
}

/// Code with no headers still calls `memcpy` or `expf`, which every architecture has by those
/// names.
std::optional<Provider> guess_from_another_system(std::string_view symbol) {
  const Target known = *std::ranges::find_if(all_targets, has_system);
  for (const std::string_view soname : common_libraries) {
    if (search(system_root(known) + "/lib/", soname, symbol)) return Provider{soname, ""};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Provider> provider_of(std::string_view symbol, Target target) {
  if (!has_system(target)) return guess_from_another_system(symbol);
  const std::string directory = system_root(target) + "/lib/";
  for (const std::string_view soname : common_libraries) {
    if (const auto provider = search(directory, soname, symbol)) return provider;
  }
  for (const std::string_view soname : other_libraries) {
    if (const auto provider = search(directory, soname, symbol)) return provider;
  }
  // The version also keeps a host's libgomp from answering `omp_get_thread_num` for these threads.
  return search("/openmp/", jit::openmp_library, symbol);
}

std::optional<StaticPart> static_part_with(std::string_view symbol, Target target) {
  const std::string path = system_root(target) + "/lib/libc_nonshared.a";
  if (!rest_of_line(path + ".defined", std::string(symbol) + '\n')) return std::nullopt;
  return StaticPart{embedded_text(path).value_or(""),
                    pieces_of(embedded_text(path + ".undefined").value_or(""), '\n')};
}

}  // namespace kernkeep::inline v1::worker
