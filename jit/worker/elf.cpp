#include "jit/worker/elf.hpp"

#include <elf.h>
#include <endian.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "cachekey/targets.hpp"
#include "jit/sections.hpp"

namespace kernkeep::inline v1::worker {
namespace {

using jit::item_at;
using jit::Section;

template <class T>
T read(std::string_view bytes, std::size_t offset) {
  return item_at<T>(bytes.substr(offset), 0).value_or(T{});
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

/// The hash of the System V ABI, which the loader compares before a version's name.
Elf64_Word hash_of(std::string_view name) {
  Elf64_Word hash = 0;
  for (const char c : name) {
    hash = (hash << 4U) + static_cast<unsigned char>(c);
    hash = (hash ^ ((hash >> 24U) & 0xf0U)) & 0x0fffffffU;
  }
  return hash;
}

void define_version(std::string& table, std::string& names, std::string_view name,
                    Elf64_Half number) {
  append(table, Elf64_Verdef{.vd_version = VER_DEF_CURRENT,
                             .vd_ndx = number,
                             .vd_cnt = 1,
                             .vd_hash = hash_of(name),
                             .vd_aux = sizeof(Elf64_Verdef),
                             .vd_next = sizeof(Elf64_Verdef) + sizeof(Elf64_Verdaux)});
  append(table, Elf64_Verdaux{.vda_name = add_name(names, name)});
}

Section section_of_type(const std::vector<Section>& sections, Elf64_Word type) {
  const auto found =
      std::ranges::find(sections, type, [](const Section& each) { return each.header.sh_type; });
  return found == sections.end() ? Section{} : *found;
}

}  // namespace

Symbols symbols_of(std::string_view object) {
  const std::vector<Section> sections = jit::sections_in(object);
  const Section table = section_of_type(sections, SHT_SYMTAB);
  const std::string_view texts = sections.at(table.header.sh_link).bytes;
  Symbols symbols;
  for (auto n = table.header.sh_info; const auto symbol = item_at<Elf64_Sym>(table.bytes, n); ++n) {
    const std::string_view name = jit::name_at(texts, symbol->st_name);
    if (symbol->st_shndx == SHN_UNDEF) {
      symbols.undefined.emplace(name);
      if (ELF64_ST_TYPE(symbol->st_info) == STT_TLS) symbols.thread_local_ones.emplace(name);
    } else if (ELF64_ST_VISIBILITY(symbol->st_other) != STV_HIDDEN) {
      symbols.exported.emplace(name);
    }
  }
  return symbols;
}

std::map<std::string, std::string_view> versions_in(std::string_view library,
                                                    const std::set<std::string>& names) {
  constexpr Elf64_Versym kept_for_old_programs = 0x8000;
  const std::vector<Section> sections = jit::sections_in(library);
  const Section table = section_of_type(sections, SHT_DYNSYM);
  const Section numbers = section_of_type(sections, SHT_GNU_versym);
  const Section definitions = section_of_type(sections, SHT_GNU_verdef);
  const std::string_view texts = sections.at(table.header.sh_link).bytes;

  std::map<Elf64_Versym, std::string_view> versions;
  for (std::size_t i = 0, at = 0; i < definitions.header.sh_info; ++i) {
    const auto version = read<Elf64_Verdef>(definitions.bytes, at);
    const auto name = read<Elf64_Verdaux>(definitions.bytes, at + version.vd_aux).vda_name;
    if (version.vd_ndx != VER_NDX_GLOBAL) versions[version.vd_ndx] = jit::name_at(texts, name);
    at += version.vd_next;
  }
  const std::set<std::string_view> wanted(names.begin(), names.end());
  std::map<std::string, std::string_view> found;
  for (auto n = table.header.sh_info; const auto symbol = item_at<Elf64_Sym>(table.bytes, n); ++n) {
    const std::string_view name = jit::name_at(texts, symbol->st_name);
    if (symbol->st_shndx == SHN_UNDEF || !wanted.contains(name)) continue;
    const auto number = item_at<Elf64_Versym>(numbers.bytes, n).value_or(VER_NDX_GLOBAL);
    if (number < kept_for_old_programs) found[std::string(name)] = versions[number];
  }
  return found;
}

std::vector<std::string_view> parts_for_linking(std::string_view file) {
  const auto header = read<Elf64_Ehdr>(file, 0);
  // A stub is small, and has no segments.
  if (!file.starts_with(ELFMAG) || header.e_type != ET_DYN || header.e_phnum == 0) return {file};
  std::vector parts{file.substr(0, header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr)),
                    file.substr(header.e_shoff)};
  for (const Section& section : jit::sections_in(file)) {
    const Elf64_Word type = section.header.sh_type;
    if (type != SHT_PROGBITS && type != SHT_NOBITS && type != SHT_RELA)
      parts.push_back(section.bytes);
  }
  return parts;
}

bool archive_defines(std::string_view archive, std::string_view symbol) {
  // After two headers come a big-endian count, as many offsets, and as many names.
  constexpr std::size_t index = 8 + 60;
  if (archive.empty()) return false;
  const std::size_t count = be32toh(read<std::uint32_t>(archive, index));
  const char* name = &archive.at(index + 4 * (count + 1));
  for (std::size_t i = 0; i < count; ++i, name += std::strlen(name) + 1) {
    if (name == symbol) return true;
  }
  return false;
}

std::string stub_library(Target target, std::string_view soname,
                         const std::vector<StubSymbol>& defined) {
  constexpr Elf64_Half name_table = 5;  // After an empty section and four others.
  std::string names(1, '\0');
  std::string symbols(sizeof(Elf64_Sym), '\0');
  std::string versions;
  std::string symbol_versions(sizeof(Elf64_Versym), '\0');
  std::map<std::string_view, Elf64_Versym> numbers{{"", VER_NDX_GLOBAL}};
  for (const StubSymbol& symbol : defined) {
    // A shared object reaches functions and data alike through its tables, and copies nothing.
    const unsigned type = symbol.is_thread_local ? STT_TLS : STT_FUNC;
    append(symbols,
           Elf64_Sym{.st_name = add_name(names, symbol.name),
                     .st_info = static_cast<unsigned char>(ELF64_ST_INFO(STB_GLOBAL, type)),
                     .st_shndx = SHN_ABS});
    const auto [number, is_new] = numbers.emplace(symbol.version, numbers.size() + 1);
    if (is_new) define_version(versions, names, symbol.version, number->second);
    append(symbol_versions, number->second);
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
                    .e_shnum = name_table + 1,
                    .e_shstrndx = name_table};
  header.e_machine = info_of(target).architecture.elf_machine;
  std::string file;
  append(file, header);
  append(file, Elf64_Shdr{});
  std::size_t offset = sizeof header + header.e_shnum * sizeof(Elf64_Shdr);
  const auto describe = [&](Elf64_Word type, const std::string& content, std::size_t item_size,
                            std::size_t info = 0) {
    append(file, Elf64_Shdr{.sh_type = type,
                            .sh_offset = offset,
                            .sh_size = content.size(),
                            .sh_link = name_table,
                            .sh_info = static_cast<Elf64_Word>(info),
                            .sh_entsize = item_size});
    offset += content.size();
  };
  describe(SHT_DYNSYM, symbols, sizeof(Elf64_Sym), /*the first global symbol*/ 1);
  describe(SHT_DYNAMIC, dynamic, sizeof(Elf64_Dyn));
  describe(SHT_GNU_verdef, versions, 0, numbers.size() - 1);
  describe(SHT_GNU_versym, symbol_versions, sizeof(Elf64_Versym));
  describe(SHT_STRTAB, names, 0);
  return file + symbols + dynamic + versions + symbol_versions + names;
}

}  // namespace kernkeep::inline v1::worker
