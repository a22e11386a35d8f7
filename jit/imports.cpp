#include "jit/imports.hpp"

#include <cstring>

#include "jit/sections.hpp"
#include "os/shared_object.hpp"

namespace kernkeep::inline v1::jit {

void bind_imports(std::string& object, const std::vector<std::string>& libraries) {
  const std::vector<Section> sections = sections_in(object);
  const auto bytes_of = [&](std::string_view name) {
    const auto found = std::ranges::find(sections, name, &Section::name);
    return found == sections.end() ? std::string_view() : found->bytes;
  };
  const std::string_view symbols = bytes_of(".dynsym");
  const std::string_view versions = bytes_of(".gnu.version");
  const std::string_view texts = bytes_of(".dynstr");

  std::vector<std::size_t> numbers;
  std::vector<std::string> names;
  for (std::size_t i = 1; const auto symbol = item_at<Elf64_Sym>(symbols, i); ++i) {
    const bool has_version = item_at<Elf64_Versym>(versions, i).value_or(0) > VER_NDX_GLOBAL;
    // A thread-local variable has no one address.
    if (symbol->st_shndx != SHN_UNDEF || has_version || ELF64_ST_TYPE(symbol->st_info) == STT_TLS ||
        ELF64_ST_BIND(symbol->st_info) != STB_GLOBAL) {
      continue;
    }
    numbers.push_back(i);
    names.emplace_back(name_at(texts, symbol->st_name));
  }
  if (names.empty()) return;

  const std::vector<void*> addresses = os::find_default_symbols(names, libraries);
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    // The loader looks up no local symbol, and does not move an absolute one.
    Elf64_Sym symbol = *item_at<Elf64_Sym>(symbols, numbers[i]);
    symbol.st_info = ELF64_ST_INFO(STB_LOCAL, STT_NOTYPE);
    symbol.st_shndx = SHN_ABS;
    symbol.st_value = reinterpret_cast<Elf64_Addr>(addresses[i]);
    const auto start = static_cast<std::size_t>(symbols.data() - object.data());
    std::memcpy(&object[start + numbers[i] * sizeof symbol], &symbol, sizeof symbol);
  }
}

}  // namespace kernkeep::inline v1::jit
