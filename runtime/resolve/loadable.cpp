#include "resolve/loadable.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <map>
#include <vector>

#include "cachekey/targets.hpp"
#include "kernkeep/error.hpp"

namespace kernkeep::inline v1::resolve {
namespace {

/// A tag of the dynamic section that holds an address, and the one that holds its length, if any.
struct Reference {
  Elf64_Sxword address;
  Elf64_Sxword size = DT_NULL;
};

constexpr std::array<Reference, 13> references{{{DT_STRTAB, DT_STRSZ},
                                                {DT_SYMTAB},
                                                {DT_HASH},
                                                {DT_GNU_HASH},
                                                {DT_RELA, DT_RELASZ},
                                                {DT_JMPREL, DT_PLTRELSZ},
                                                {DT_INIT},
                                                {DT_FINI},
                                                {DT_INIT_ARRAY, DT_INIT_ARRAYSZ},
                                                {DT_FINI_ARRAY, DT_FINI_ARRAYSZ},
                                                {DT_VERSYM},
                                                {DT_VERNEED},
                                                {DT_VERDEF}}};

[[noreturn]] void refuse(std::string_view reason) {
  throw Error(ErrorCode::load_failed,
              fmt::format("these bytes cannot be loaded as a shared object: {}", reason));
}

std::string machine_name(Elf64_Half machine) {
  switch (machine) {
    case EM_X86_64:
      return "x86-64";
    case EM_AARCH64:
      return "AArch64";
    case EM_CUDA:
      return "an NVIDIA GPU";
    case EM_AMDGPU:
      return "an AMD GPU";
    default:
      return fmt::format("the ELF machine {}", machine);
  }
}

bool fits(std::uint64_t offset, std::uint64_t size, std::uint64_t room) {
  return offset <= room && size <= room - offset;
}

void require_within(std::string_view object, std::uint64_t offset, std::uint64_t size,
                    std::string_view what) {
  if (fits(offset, size, object.size())) return;
  refuse(fmt::format("it is cut short: its {} bytes do not hold {}", object.size(), what));
}

template <class Row>
std::vector<Row> read_table(std::string_view object, std::uint64_t offset, std::uint64_t count,
                            std::string_view what) {
  require_within(object, offset, count * sizeof(Row), what);
  std::vector<Row> rows(count);
  if (count > 0) std::memcpy(rows.data(), object.data() + offset, count * sizeof(Row));
  return rows;
}

Elf64_Ehdr checked_header(std::string_view object) {
  if (object.empty()) refuse("there are none");
  if (!object.starts_with(ELFMAG)) refuse("it is not an ELF file");
  const Elf64_Ehdr header = read_table<Elf64_Ehdr>(object, 0, 1, "its header").front();
  if (header.e_ident[EI_CLASS] != ELFCLASS64) refuse("it is not for a 64-bit machine");
  if (header.e_ident[EI_DATA] != ELFDATA2LSB) refuse("it is not for a little-endian machine");
  const Elf64_Half own_machine = info_of(host_target()).architecture.elf_machine;
  if (header.e_machine != own_machine) {
    refuse(fmt::format("it is for {}, not {}", machine_name(header.e_machine),
                       machine_name(own_machine)));
  }
  if (header.e_type != ET_DYN) {
    refuse(fmt::format("it is {}; link it with -shared",
                       header.e_type == ET_REL ? "not linked" : "not a library"));
  }
  if (header.e_phentsize != sizeof(Elf64_Phdr)) refuse("its header is damaged");
  require_within(object, header.e_shoff, std::uint64_t{header.e_shnum} * header.e_shentsize,
                 "its table of sections");
  return header;
}

/// What the loader maps.
class Image {
 public:
  void add(const Elf64_Phdr& segment) {
    if (segment.p_filesz > segment.p_memsz || !fits(segment.p_vaddr, segment.p_memsz, INT64_MAX) ||
        (!segments_.empty() &&
         segment.p_vaddr < segments_.back().p_vaddr + segments_.back().p_memsz)) {
      refuse("its table of segments is damaged");
    }
    segments_.push_back(segment);
  }

  /// Where these addresses lie in the file.
  std::uint64_t offset_of(std::uint64_t address, std::uint64_t size) const {
    for (const Elf64_Phdr& segment : segments_) {
      if (address >= segment.p_vaddr && fits(address - segment.p_vaddr, size, segment.p_filesz)) {
        return segment.p_offset + (address - segment.p_vaddr);
      }
    }
    refuse("it is damaged: it points outside its segments");
  }

 private:
  std::vector<Elf64_Phdr> segments_;
};

void check_dynamic(std::string_view object, const Image& image, const Elf64_Phdr& segment) {
  const auto rows =
      read_table<Elf64_Dyn>(object, image.offset_of(segment.p_vaddr, segment.p_filesz),
                            segment.p_filesz / sizeof(Elf64_Dyn), "its dynamic section");
  const auto end = std::ranges::find(rows, DT_NULL, &Elf64_Dyn::d_tag);
  std::map<Elf64_Sxword, std::uint64_t> values;
  for (auto row = rows.begin(); row != end; ++row) values[row->d_tag] = row->d_un.d_val;
  if (end == rows.end() || !values.contains(DT_STRTAB) || !values.contains(DT_SYMTAB)) {
    refuse("its dynamic section is damaged");
  }
  for (const auto& [address, size] : references) {
    if (values.contains(address)) image.offset_of(values[address], values[size]);
  }
}

}  // namespace

void check_loadable(std::string_view object) {
  const Elf64_Ehdr header = checked_header(object);
  const auto segments =
      read_table<Elf64_Phdr>(object, header.e_phoff, header.e_phnum, "its table of segments");
  Image image;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_filesz > 0) {
      require_within(object, segment.p_offset, segment.p_filesz, "all its segments");
    }
    if (segment.p_type == PT_LOAD) image.add(segment);
  }
  const auto dynamic = std::ranges::find(segments, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
  if (dynamic == segments.end()) refuse("it has no dynamic section");
  check_dynamic(object, image, *dynamic);
}

}  // namespace kernkeep::inline v1::resolve
