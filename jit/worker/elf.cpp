#include "jit/worker/elf.hpp"

#include <elf.h>

#include <cstring>

#include "cachekey/targets.hpp"

namespace kernkeep::inline v1::worker {
namespace {

template <class T>
T read(std::string_view bytes, std::size_t offset) {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
  return value;
}

template <class T>
void append(std::string& bytes, const T& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

Elf64_Word add_name(std::string& names, std::string_view name) {
  const auto offset = static_cast<Elf64_Word>(names.size());
  names.append(name).push_back('\0');
  return offset;
}

}  // namespace

Symbols symbols_of(std::string_view object) {
  const auto header = read<Elf64_Ehdr>(object, 0);
  const auto section = [&](std::size_t i) {
    return read<Elf64_Shdr>(object, header.e_shoff + i * sizeof(Elf64_Shdr));
  };
  // A count too large for the header is kept in the first section.
  const std::size_t sections = header.e_shnum != 0 ? header.e_shnum : section(0).sh_size;
  Symbols symbols;
  for (std::size_t i = 0; i < sections; ++i) {
    const Elf64_Shdr table = section(i);
    if (table.sh_type != SHT_SYMTAB) continue;
    const char* const names = &object.at(section(table.sh_link).sh_offset);
    for (std::size_t n = table.sh_info; n < table.sh_size / sizeof(Elf64_Sym); ++n) {
      const auto symbol = read<Elf64_Sym>(object, table.sh_offset + n * sizeof(Elf64_Sym));
      if (symbol.st_shndx == SHN_UNDEF) {
        symbols.undefined.insert(names + symbol.st_name);
      } else if (ELF64_ST_VISIBILITY(symbol.st_other) != STV_HIDDEN) {
        symbols.exported.insert(names + symbol.st_name);
      }
    }
  }
  return symbols;
}

std::string stub_library(Target target, std::string_view soname,
                         const std::vector<std::string>& functions) {
  enum Section : std::uint8_t { none, symbol_table, dynamic_table, name_table, count };
  std::string names(1, '\0');
  std::string symbols(sizeof(Elf64_Sym), '\0');
  for (const std::string& function : functions) {
    append(symbols, Elf64_Sym{.st_name = add_name(names, function),
                              .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                              .st_shndx = SHN_ABS});
  }
  std::string dynamic;
  append(dynamic, Elf64_Dyn{DT_SONAME, {add_name(names, soname)}});
  append(dynamic, Elf64_Dyn{});

  Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, 1},
                    .e_type = ET_DYN,
                    .e_version = EV_CURRENT,
                    .e_shoff = sizeof header,
                    .e_ehsize = sizeof header,
                    .e_shentsize = sizeof(Elf64_Shdr),
                    .e_shnum = count,
                    .e_shstrndx = name_table};
  header.e_machine = info_of(target).architecture.elf_machine;
  std::string file;
  append(file, header);
  append(file, Elf64_Shdr{});
  std::size_t offset = sizeof header + count * sizeof(Elf64_Shdr);
  const auto describe = [&](Elf64_Word type, const std::string& content, std::size_t item_size) {
    append(file, Elf64_Shdr{.sh_type = type,
                            .sh_offset = offset,
                            .sh_size = content.size(),
                            .sh_link = name_table,
                            .sh_info = 1,  // The first global symbol.
                            .sh_entsize = item_size});
    offset += content.size();
  };
  describe(SHT_DYNSYM, symbols, sizeof(Elf64_Sym));
  describe(SHT_DYNAMIC, dynamic, sizeof(Elf64_Dyn));
  describe(SHT_STRTAB, names, 0);
  return file + symbols + dynamic + names;
}

}  // namespace kernkeep::inline v1::worker
