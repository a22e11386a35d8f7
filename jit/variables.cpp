#include "jit/variables.hpp"

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

namespace kernkeep::inline v1::jit {
namespace {

/// The writable sections that only the loader writes to.
constexpr std::array<std::string_view, 5> loader_sections = {".dynamic", ".got", ".got.plt",
                                                             ".data.rel.ro", ".relro_padding"};

std::string_view from(std::string_view bytes, std::uint64_t offset) {
  return bytes.substr(std::min<std::uint64_t>(offset, bytes.size()));
}

template <class Header>
std::optional<Header> header_at(std::string_view table, std::size_t number) {
  const std::string_view bytes = from(table, number * sizeof(Header));
  if (bytes.size() < sizeof(Header)) return std::nullopt;
  Header header{};
  bytes.copy(reinterpret_cast<char*>(&header), sizeof header);
  return header;
}

}  // namespace

bool may_have_variables(std::string_view object) {
  const auto file = header_at<Elf64_Ehdr>(object, 0);
  if (!file || !object.starts_with(ELFMAG) || file->e_shnum == 0) return true;
  const std::string_view sections = from(object, file->e_shoff);
  const auto names = header_at<Elf64_Shdr>(sections, file->e_shstrndx);
  if (!names) return true;

  for (std::size_t i = 0; i < file->e_shnum; ++i) {
    const auto section = header_at<Elf64_Shdr>(sections, i);
    if (!section) return true;
    if ((section->sh_flags & SHF_WRITE) == 0 || section->sh_size == 0) continue;
    const std::string_view name = from(from(object, names->sh_offset), section->sh_name);
    if (std::ranges::count(loader_sections, name.substr(0, name.find('\0'))) == 0) return true;
  }
  return false;
}

}  // namespace kernkeep::inline v1::jit
