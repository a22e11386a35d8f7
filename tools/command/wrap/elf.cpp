#include "command/wrap/elf.hpp"

#include "jit/sections.hpp"

namespace kernkeep::inline v1::command::wrap {
namespace {

constexpr std::string_view little_endian_elf64 = ELFMAG "\2\1";

}  // namespace

bool has_interpreter(std::string_view file) {
  const auto header = jit::item_at<Elf64_Ehdr>(file, 0);
  if (!header || !file.starts_with(little_endian_elf64)) return false;
  for (std::size_t i = 0; i < header->e_phnum; ++i) {
    const auto segment = jit::item_at<Elf64_Phdr>(jit::bytes_from(file, header->e_phoff), i);
    if (segment && segment->p_type == PT_INTERP) return true;
  }
  return false;
}

std::optional<std::string> data_of(std::string_view object) {
  const std::vector<jit::Section> sections = jit::sections_in(object);
  if (sections.empty() || !object.starts_with(little_endian_elf64) ||
      object.find(".gnu.lto_") != std::string_view::npos) {
    return std::nullopt;
  }
  std::string data;
  for (const auto& [header, name, bytes] : sections) {
    const bool is_data = (header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC;
    if (is_data && header.sh_type != SHT_NOBITS) data += bytes;
  }
  return data;
}

}  // namespace kernkeep::inline v1::command::wrap
