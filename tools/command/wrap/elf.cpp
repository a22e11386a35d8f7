#include "command/wrap/elf.hpp"

#include <elf.h>

#include <cstring>

namespace kernkeep::inline v1::command::wrap {
namespace {

/// Zeros if it does not lie within `bytes`.
template <class Record>
Record record_at(std::string_view bytes, std::size_t offset, std::size_t index = 0) {
  Record record{};
  if (offset <= bytes.size() && index < (bytes.size() - offset) / sizeof(Record)) {
    std::memcpy(&record, bytes.data() + offset + index * sizeof(Record), sizeof(Record));
  }
  return record;
}

/// Zeros for any other kind of file.
Elf64_Ehdr header_of(std::string_view file) {
  return file.starts_with(ELFMAG "\2\1") ? record_at<Elf64_Ehdr>(file, 0) : Elf64_Ehdr{};
}

}  // namespace

bool has_interpreter(std::string_view file) {
  const Elf64_Ehdr header = header_of(file);
  for (std::size_t i = 0; i < header.e_phnum; ++i) {
    if (record_at<Elf64_Phdr>(file, header.e_phoff, i).p_type == PT_INTERP) return true;
  }
  return false;
}

std::optional<std::string> data_of(std::string_view object) {
  const Elf64_Ehdr header = header_of(object);
  if (header.e_shnum == 0 || object.find(".gnu.lto_") != std::string_view::npos) {
    return std::nullopt;
  }
  std::string data;
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    const auto section = record_at<Elf64_Shdr>(object, header.e_shoff, i);
    const bool is_data = (section.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC;
    if (is_data && section.sh_type != SHT_NOBITS && section.sh_offset <= object.size()) {
      data += object.substr(section.sh_offset, section.sh_size);
    }
  }
  return data;
}

}  // namespace kernkeep::inline v1::command::wrap
