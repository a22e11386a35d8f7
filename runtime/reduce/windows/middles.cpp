#include "reduce/windows/middles.hpp"

namespace kernkeep::inline v1::engine {

void Middles::find(const char* totals, Index lines, char* middles, Scratch& room) const {
  const Index size = table.pack_size;
  auto* const prefix = static_cast<char*>(room.reserve((2 + (span < segments ? span : 0)) * size));
  char* const next = prefix + size;
  const auto suffix = [&](Index i) { return next + (1 + i) * size; };
  const auto merge = [&](char* state, const char* later) {
    table.merge(state, later, 1, arguments);
  };

  records.pack(middles, lines, prefix);
  for (Index segment = 0; segment < segments; ++segment) {
    const bool has_suffix = segment >= span;
    if (has_suffix && segment % span == 0) {
      for (Index i = span; i-- > 0;) {
        records.pack(totals + (segment - span + i) * stride, lines, suffix(i));
        if (i + 1 < span) merge(suffix(i), suffix(i + 1));
      }
      records.pack(empty, 1, prefix);
    }
    char* const middle = has_suffix ? suffix(segment % span) : prefix;
    if (has_suffix) merge(middle, prefix);
    for (Index line = 0; line < lines; ++line) {
      records.unpack(middle, line, middles + segment * stride + line * records.record_size());
    }
    records.pack(totals + segment * stride, lines, next);
    merge(prefix, next);
  }
}

}  // namespace kernkeep::inline v1::engine
