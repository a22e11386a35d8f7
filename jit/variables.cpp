#include "jit/variables.hpp"

#include <algorithm>
#include <array>

#include "jit/sections.hpp"

namespace kernkeep::inline v1::jit {
namespace {

/// The writable sections that only the loader writes to.
constexpr std::array<std::string_view, 5> loader_sections = {".dynamic", ".got", ".got.plt",
                                                             ".data.rel.ro", ".relro_padding"};

}  // namespace

bool may_have_variables(std::string_view object) {
  const std::vector<Section> sections = sections_in(object);
  return sections.empty() || std::ranges::any_of(sections, [](const Section& section) {
           return (section.header.sh_flags & SHF_WRITE) != 0 && section.header.sh_size != 0 &&
                  std::ranges::count(loader_sections, section.name) == 0;
         });
}

}  // namespace kernkeep::inline v1::jit
