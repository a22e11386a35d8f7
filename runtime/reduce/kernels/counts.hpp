#pragma once

#include "state.hpp"

namespace kernkeep::kernels {

/// The CountingFilter beside it does the work.
template <class Source>
struct Count : State {
  void step(const typename Source::Row&, Mask, const Arguments&) {}
  void merge(const Count&, const Arguments&) {}
  Vec<Index> finish(Vec<Index> count, const Arguments&) const { return count; }
  static void fields(auto, auto&...) {}
};

/// Looks for a value whose truth is `sought`.
template <class Source, bool sought>
class Search : public State {
 public:
  void step(const typename Source::Row& row, Mask keep, const Arguments&) {
    const Mask truth = mask(row.value != 0);
    found_ |= keep & (sought ? truth : ~truth);
  }
  void merge(const Search& later, const Arguments&) { found_ |= later.found_; }
  Mask finish(Vec<Index>, const Arguments&) const { return sought ? found_ : ~found_; }
  static void fields(auto visit, auto&... searches) { visit(searches.found_...); }

 private:
  Mask found_{};
};

template <class Source>
using Any = Search<Source, true>;
template <class Source>
using All = Search<Source, false>;

}  // namespace kernkeep::kernels
