#pragma once

#include <cstdint>
#include <cstring>
#include <string>

#include "reduce/call/arguments.hpp"
#include "reduce/call/domain.hpp"

namespace kernkeep::inline v1::engine {

/// What a partial state says of itself. Outside the engine a state is this tag and then its record.
/// Each state has its own, so that an array of them can be cut, joined and sent like any other.
///
/// | Bits  | Meaning |
/// | ----- | ------- |
/// | 0-7   | The first reducer: its Op and one, or 255 for the user's own |
/// | 8-13  | The DType of the values |
/// | 14-15 | Flags |
/// | 16-63 | A digest of the reducers, the input's types and formula, the axes and the revisions |
class StateTag {
 public:
  static constexpr Index size = sizeof(std::uint64_t);
  /// No piece has reached this state, and its record is all zeros.
  static constexpr std::uint64_t absent = 1U << 14;
  /// It has positions that count from 0, because its piece did not say where it lies.
  static constexpr std::uint64_t unplaced = 1U << 15;

  StateTag(const CallArguments& call, const Domain& domain);

  void write(char* state, std::uint64_t flags) const {
    const std::uint64_t bits = bits_ | flags;
    std::memcpy(state, &bits, size);
  }
  static std::uint64_t flags_of(const char* state) { return read(state) & (absent | unplaced); }

  /// That of the results which `states` stand for. Throws Error unless they are bytes.
  static Dims shape_of(const View& states);
  /// Throws Error unless each of `states` has this tag, and a record of that size. The bytes of one
  /// state must be adjacent.
  void check(const View& states, Index record_size) const;

 private:
  static std::uint64_t read(const char* state) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, state, size);
    return bits;
  }
  [[noreturn]] void refuse(std::uint64_t found) const;

  std::string description_;
  std::uint64_t bits_;
};

}  // namespace kernkeep::inline v1::engine
