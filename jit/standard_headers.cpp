#include "jit/standard_headers.hpp"

#include <algorithm>
#include <array>
#include <string>

namespace kernkeep::inline v1::jit {

bool is_standard_header(std::string_view name) {
  // Other packages have files with the names of these two of Clang's.
  constexpr std::string_view files = " " KERNKEEP_C_HEADERS " omp.h unwind.h ";
  constexpr auto folders = std::to_array<std::string_view>({"bits/", "gnu/", "sys/"});
  return files.find(std::string(" ").append(name).append(" ")) != std::string_view::npos ||
         std::ranges::any_of(folders,
                             [&](std::string_view start) { return name.starts_with(start); });
}

}  // namespace kernkeep::inline v1::jit
