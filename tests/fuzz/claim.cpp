#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "store/claim_record.hpp"
#include "store/names.hpp"

namespace {

using namespace kernkeep::store;

void check_record(std::string_view text) {
  const auto record = ClaimRecord::parse(text);
  if (!record) return;
  const bool printable =
      std::ranges::all_of(record->holder(), [](char c) { return c >= ' ' && c <= '~'; });
  if (!printable || record->text().size() > longest_claim) std::abort();
  if (ClaimRecord::parse(record->text()) != record) std::abort();
}

/// Pruning deletes what is recognised, so that must be a name which we could have given.
void check_file_name(std::string_view text) {
  const auto parsed = parse_file_name(text);
  if (!parsed) return;
  std::string name = entry_file(parsed->name, parsed->key);
  if (parsed->kind == FileKind::claim) name = claim_file(name);
  if (parsed->kind == FileKind::temporary) name = temporary_file(name, parsed->token);
  if (name != text) std::abort();
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  check_record(text);
  check_file_name(text);
  return 0;
}
