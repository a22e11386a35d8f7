#pragma once

#include "state.hpp"

namespace kernkeep::kernels {

/// The count is that of the CountingFilter which every Statistic has.
template <class Source>
struct Count : State {
  void step(const typename Source::Row&, Mask, const ResultOptions&) {}
  void merge(const Count&, const ResultOptions&) {}
  Vec<Index> finish(Vec<Index> count, const ResultOptions&) const { return count; }
  static void fields(auto, auto&...) {}
};

/// Looks for a value whose truth is `sought`.
template <class Source, bool sought>
class Search : public State {
 public:
  static constexpr bool decides = true;

  Mask is_decided() const { return found_; }
  void step(const typename Source::Row& row, Mask keep, const ResultOptions&) {
    const Mask truth = mask(row.value != 0);
    found_ |= keep & (sought ? truth : ~truth);
  }
  void merge(const Search& later, const ResultOptions&) { found_ |= later.found_; }
  Mask finish(Vec<Index>, const ResultOptions&) const { return sought ? found_ : ~found_; }
  static void fields(auto visit, auto&... searches) { visit(searches.found_...); }

 private:
  Mask found_{};
};

}  // namespace kernkeep::kernels

namespace kernkeep::words {
template <class Source, kernels::Nan>
using count = kernels::Count<Source>;
template <class Source, kernels::Nan>
using any = kernels::Search<Source, true>;
template <class Source, kernels::Nan>
using all = kernels::Search<Source, false>;
}  // namespace kernkeep::words
