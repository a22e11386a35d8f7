#pragma once

#include <elf.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

// Reading an ELF file. Any bytes may be given.
namespace kernkeep::inline v1::jit {

inline std::string_view bytes_from(std::string_view bytes, std::uint64_t offset) {
  return bytes.substr(std::min<std::uint64_t>(offset, bytes.size()));
}

template <class Item>
std::optional<Item> item_at(std::string_view table, std::size_t number) {
  const std::string_view bytes = bytes_from(table, number * sizeof(Item));
  if (bytes.size() < sizeof(Item)) return std::nullopt;
  Item item{};
  bytes.copy(reinterpret_cast<char*>(&item), sizeof item);
  return item;
}

inline std::string_view name_at(std::string_view names, std::uint64_t offset) {
  const std::string_view rest = bytes_from(names, offset);
  return rest.substr(0, rest.find('\0'));
}

struct Section {
  Elf64_Shdr header;
  std::string_view name{};
  std::string_view bytes{};
};

/// None, unless all their headers are there.
inline std::vector<Section> sections_in(std::string_view object) {
  const auto file = item_at<Elf64_Ehdr>(object, 0);
  if (!file || !object.starts_with(ELFMAG) || file->e_shoff == 0) return {};
  const std::string_view table = bytes_from(object, file->e_shoff);
  // Numbers too large for the file's header are kept in the first section's.
  const Elf64_Shdr first = item_at<Elf64_Shdr>(table, 0).value_or(Elf64_Shdr{});
  const std::size_t count = file->e_shnum != 0 ? file->e_shnum : first.sh_size;
  const auto names =
      item_at<Elf64_Shdr>(table, file->e_shstrndx != SHN_XINDEX ? file->e_shstrndx : first.sh_link);
  std::vector<Section> sections;
  for (std::size_t i = 0; i < count; ++i) {
    const auto header = item_at<Elf64_Shdr>(table, i);
    if (!header || !names) return {};
    sections.push_back({*header, name_at(bytes_from(object, names->sh_offset), header->sh_name),
                        bytes_from(object, header->sh_offset).substr(0, header->sh_size)});
  }
  return sections;
}

}  // namespace kernkeep::inline v1::jit
