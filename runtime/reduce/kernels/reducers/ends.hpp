#pragma once

#include "state.hpp"

namespace kernkeep::kernels {

/// The value at the lowest or the highest position, in whatever order the values come.
template <class Source, bool last>
class ValueAtEnd : public State {
  using Value = Values<typename Source::Type>;

 public:
  void step(const typename Source::Row& row, Mask keep, const ResultOptions&) {
    offer(row.value, row.position, keep);
  }
  void merge(const ValueAtEnd& later, const ResultOptions&) {
    offer(later.value_, later.position_, every_lane);
  }
  Value finish(Vec<Index>, const ResultOptions&) const { return value_; }

  bool keeps_positions_in(const void* member) const { return member == &position_; }

  static void fields(auto visit, auto&... ends) {
    visit(ends.position_...);
    visit(ends.value_...);
  }

 private:
  void offer(Value values, Vec<Index> positions, Mask keep) {
    const Mask wins = keep & mask(last ? positions >= position_ : positions < position_);
    position_ = select(wins, positions, position_);
    value_ = select(wins, values, value_);
  }

  Vec<Index> position_ = last ? lowest<Index> : highest<Index>;
  Value value_{};
};

}  // namespace kernkeep::kernels

namespace kernkeep::words {
template <class Source, kernels::Nan>
using first = kernels::ValueAtEnd<Source, false>;
template <class Source, kernels::Nan>
using last = kernels::ValueAtEnd<Source, true>;
}  // namespace kernkeep::words
