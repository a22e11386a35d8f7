#pragma once

#include "pack.hpp"
#include "steps.hpp"

namespace kernkeep::kernels {

/// Three counts of one lane, in a word that a single addition brings up to date.
struct Tally {
  /// The values since the pack was flushed. They are not in `offered` yet.
  static constexpr u32 recent = 1;
  /// Where the loop filters the values: those that the mask kept, and those of them that are not
  /// NaN, since the pack was new.
  static constexpr u32 unmasked = 1 << 8;
  static constexpr u32 numbers = 1 << 20;

  static bool is_due(u32 tally) { return (tally & chunk) != 0; }
  static auto recent_in(auto tally) { return tally & (unmasked - 1); }
  static auto taken_in(auto tally, Nan nan) {
    return nan == Nan::skip ? tally / numbers : (tally & (numbers - 1)) / unmasked;
  }
};

/// The states of a kernel for labels, while they are open.
///
/// A state may take only so many steps, and none after a merge. So each pack of the Block has a
/// second in the workspace, which holds all that it took earlier. That one is set up on first use,
/// and with many labels most are never touched.
template <class Reducer>
class LabelStates {
 public:
  using Packed = Pack<Reducer>;

  /// A multiple of `alignment`.
  static Index workspace_size(Index packs) {
    const Index size = (reserved + packs) * Index{sizeof(Packed)} + progress_size(packs);
    return (size + alignment - 1) & -alignment;
  }

  LabelStates(const Block& block, Index packs)
      : arguments_(*block.arguments),
        packs_(packs),
        current_(static_cast<Packed*>(block.states)),
        reserve_(static_cast<Packed*>(block.workspace)) {}

  Index packs() const { return packs_; }
  Packed* current() const { return current_; }
  /// For each lane of each pack.
  u32* tallies() const { return reinterpret_cast<u32*>(earlier() + packs_); }
  /// A pack of no values.
  const Packed& nothing() const { return reserve_[0]; }
  /// Three packs for the caller's use.
  Packed* spare() const { return reserve_ + 1; }

  void open() const {
    new (Room{reserve_}) Packed;
    reserve_->reducer.start(arguments_, nullptr);
    reserve_->offered = 0;
    for (Index p = 0; p < packs_; ++p) current_[p] = nothing();
    __builtin_memset(tallies(), 0, progress_size(packs_));
  }

  /// Is due when a Tally says so. `tally` is that of each lane.
  void flush(Index p, Vec<u32> tally) const {
    Packed& pack = current_[p];
    pack.offered += convert<Index>(Tally::recent_in(tally));
    tally -= Tally::recent_in(tally);
    pack.reducer.flush(++flushes()[p] * chunk);
    if (flushes()[p] == most_flushes) [[unlikely]] {
      pack.reducer.add_counts([&](Nan nan) { return Tally::taken_in(tally, nan); });
      add_earlier(p, pack);
      pack = nothing();
      tally = 0;
      flushes()[p] = 0;
    }
    __builtin_memcpy(tallies() + p * lanes, &tally, sizeof tally);
  }

  /// `tally_of(p)` is as for `flush`.
  void close(auto tally_of) const {
    for (Index p = 0; p < packs_; ++p) {
      const Vec<u32> tally = tally_of(p);
      current_[p].offered += convert<Index>(Tally::recent_in(tally));
      current_[p].reducer.add_counts([&](Nan nan) { return Tally::taken_in(tally, nan); });
      if (!has_earlier()[p]) continue;
      merge(earlier()[p], current_[p]);
      current_[p] = earlier()[p];
    }
  }

  void add_earlier(Index p, const Packed& more) const {
    if (has_earlier()[p]) return merge(earlier()[p], more);
    earlier()[p] = more;
    has_earlier()[p] = true;
  }

  void merge(Packed& pack, const Packed& later) const {
    auto* function = &Packed::merge;
    asm("" : "+r"(function));  // Every function is inlined, and one copy of this is enough.
    function(&pack, &later, 1, arguments_);
  }

 private:
  static constexpr Index reserved = 4;
  static constexpr Index most_flushes = 128;
  static_assert(most_flushes * chunk < Tally::numbers / Tally::unmasked);

  static Index progress_size(Index packs) { return packs * Index{sizeof(Vec<u32>) + 2}; }

  Packed* earlier() const { return reserve_ + reserved; }
  u8* flushes() const { return reinterpret_cast<u8*>(tallies() + packs_ * lanes); }
  bool* has_earlier() const { return reinterpret_cast<bool*>(flushes() + packs_); }

  const Arguments& arguments_;
  Index packs_;
  Packed* current_;
  Packed* reserve_;
};

}  // namespace kernkeep::kernels
