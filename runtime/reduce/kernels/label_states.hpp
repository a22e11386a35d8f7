#pragma once

#include "pack.hpp"
#include "steps.hpp"

namespace kernkeep::kernels {

/// The states of a kernel for labels, while they are open.
///
/// A state may take only so many steps, and none after a merge. So each pack of the Block has a
/// second in the workspace, which holds all that it took earlier. That one is set up on first use,
/// and with many labels most are never touched.
///
/// `Form` keeps a pack that is taking steps as it likes. It has these:
///
///     static void empty(Packed& pack, const Packed& nothing);
///     static void restore(Packed& pack, Packed& spare);  // Makes it a plain pack again.
template <class Reducer, class Form>
class LabelStates {
 public:
  using Packed = Pack<Reducer>;

  /// What a state takes before it is set aside.
  static constexpr Index most_steps = 2048;

  static Index workspace_size(Index packs) {
    return (reserved + packs) * Index{sizeof(Packed)} + packs;
  }

  LabelStates(const Block& block, Index packs)
      : arguments_(*block.arguments),
        packs_(packs),
        current_(static_cast<Packed*>(block.states)),
        reserve_(static_cast<Packed*>(block.workspace)) {}

  Packed* current() const { return current_; }
  /// A pack of no values.
  const Packed& nothing() const { return reserve_[0]; }
  /// Three packs for the caller's use.
  Packed* spare() const { return reserve_ + 1; }

  void open() const {
    new (Room{reserve_}) Packed;
    reserve_->reducer.start(arguments_, nullptr);
    reserve_->offered = 0;
    for (Index p = 0; p < packs_; ++p) Form::empty(current_[p], nothing());
    __builtin_memset(has_earlier(), 0, packs_);
  }

  void close() const {
    for (Index p = 0; p < packs_; ++p) {
      Form::restore(current_[p], *spare());
      if (!has_earlier()[p]) continue;
      add_earlier(p, current_[p]);
      current_[p] = earlier()[p];
    }
  }

  /// Makes room for more steps in pack `p`.
  void set_aside(Index p) const {
    Form::restore(current_[p], *spare());
    add_earlier(p, current_[p]);
    Form::empty(current_[p], nothing());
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

  Packed* earlier() const { return reserve_ + reserved; }
  bool* has_earlier() const { return reinterpret_cast<bool*>(earlier() + packs_); }

  const Arguments& arguments_;
  Index packs_;
  Packed* current_;
  Packed* reserve_;
};

/// One step of a state that has had `steps` before it.
template <class Reducer>
void take_step(Reducer& reducer, Index steps, const auto& row, Mask present,
               const Arguments& arguments) {
  if constexpr (Reducer::primes) {
    if (!reducer.is_primed(steps)) [[unlikely]]
      reducer.prime(row, present);
  }
  reducer.step(row, present, arguments);
}

}  // namespace kernkeep::kernels
