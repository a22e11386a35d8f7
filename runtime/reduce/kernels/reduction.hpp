#pragma once

#include "reducers/state.hpp"

namespace kernkeep::kernels {

/// A loop shape that leaves states between its calls names their type as `States`.
template <class Loop, class Reducer>
constexpr Table table() {
  if constexpr (Reducer::mergeable && requires { typename Loop::States; }) {
    using States = typename Loop::States;
    return {Loop::workspace_size,
            Loop::reduce,
            sizeof(States),
            States::merge,
            Reducer::decides ? States::is_decided : nullptr,
            States::finish,
            States::describe};
  } else {
    return {Loop::workspace_size, Loop::reduce, 0, nullptr, nullptr, nullptr, nullptr};
  }
}

}  // namespace kernkeep::kernels

// A reduction's recipe is written in the names of this namespace alone. They are a stored format,
// while the classes and files behind them are free to change. Every recipe has the words below.
// The other headers end with words of their own, and `<kernkeep/reduction>` includes each only if
// the recipe defines `KERNKEEP_USES_<word>` for one of them: see codegen/Vocabulary.cmake.
namespace kernkeep::words {

using boolean = kernels::Bool;
using int8 = kernels::i8;
using int16 = kernels::i16;
using int32 = kernels::i32;
using int64 = kernels::i64;
using uint8 = kernels::u8;
using uint16 = kernels::u16;
using uint32 = kernels::u32;
using uint64 = kernels::u64;
using float16 = kernels::Half;
using float32 = kernels::f32;
using float64 = kernels::f64;

inline constexpr kernels::Nan keep_nan = kernels::Nan::keep;
inline constexpr kernels::Nan skip_nan = kernels::Nan::skip;

template <int stream, class Stored>
using view = kernels::Load<stream, Stored>;
template <int stream, class Stored>
using swapped_view = kernels::Load<stream, Stored, true>;
template <int stream, class Stored>
using entry_weight = kernels::EntryWeight<stream, Stored>;
template <class To, class Term>
using as = kernels::Cast<To, Term>;
template <int stream>
using position = kernels::Position<stream>;
using none = kernels::Absent;
template <int streams, class Value, class Where, class Weight, class Place>
using input = kernels::Source<streams, Value, Where, Weight, Place>;

template <template <class, class> class Loop, class Source, class Reducer>
constexpr kernels::Table kernel() {
  return kernels::table<Loop<Source, Reducer>, Reducer>();
}

}  // namespace kernkeep::words
