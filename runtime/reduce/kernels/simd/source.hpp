#pragma once

#include "element.hpp"

// Where values come from. A *term* has an element `Type`, and `at(access)` gives a vector of it.
namespace kernkeep::kernels {

/// Whether a term is a view, and so no more than a few instructions.
template <class Term>
inline constexpr bool is_view = requires { requires Term::view; };

template <int stream, class Stored, bool swapped = false>
struct Load {
  using Type = Stored;
  static constexpr bool view = true;

  static Values<Type> at(const auto& access) {
    const Bits<Type> bits = access.template read<Unsigned<Type>>(stream);
    return decode<Type>(swapped ? swap_bytes(bits) : bits);
  }
};

template <class To, class Term>
struct Cast {
  using Type = To;
  static constexpr bool view = is_view<Term>;

  static Values<Type> at(const auto& access) { return cast<To>(Term::at(access)); }
};

/// A stream whose addresses are the values.
template <int stream>
struct Position {
  static Vec<Index> at(const auto& access) { return access.offsets(stream); }
};

/// A weight for each entry of the index lists. The weights lie just as the indices do, so the
/// stream stands still, and is the address that an index at address 0 would have its weight at.
template <int stream, class Stored>
struct EntryWeight {
  using Type = Stored;
  static constexpr int entry_stream = stream;

  static Vec<Type> at(const auto& access) {
    if constexpr (requires { access.indices; }) {
      return load<Vec<Type>>(address(access.first.at[stream], access.indices));
    }
    return {};  // The loop shape fills it in.
  }

  template <class Entry>
  static Index address(Index origin, const Entry* entry) {
    return origin + reinterpret_cast<Index>(entry) * Index{sizeof(Type) / sizeof(Entry)};
  }
};

struct Absent {};

/// A member that takes no room unless it is wanted.
template <bool wanted, class T>
using Optional = Either<wanted, T, Absent>;

/// Empty members of one type cannot share an address, and would double the size of a row.
template <int>
struct Unused {};

/// All that a kernel reads, from `stream_count` streams. Any term but the first may be Absent.
template <int stream_count, class Value, class Where, class Weight, class Place>
struct Source {
  using Type = typename Value::Type;
  static constexpr int streams = stream_count;
  static constexpr bool masked = !__is_same(Where, Absent);
  static constexpr bool weighted = !__is_same(Weight, Absent);
  static constexpr bool positioned = !__is_same(Place, Absent);
  /// Whether it is worth the time that four copies of `read` take to compile.
  static constexpr bool light = is_view<Value>;
  /// Whether the values need no conversion.
  static constexpr bool as_stored = __is_same(Value, Load<0, Type>);
  static constexpr bool by_entry = requires { Weight::entry_stream; };
  /// The streams that lie in memory. They come first.
  static constexpr int views = streams - int{positioned} - int{by_entry};

  using Weights = Weight;
  using Unweighted = Source<stream_count, Value, Where, Absent, Place>;

  /// One vector of every term.
  struct Row {
    Values<Type> value;
    [[no_unique_address]] Either<masked, Mask, Unused<0>> where;
    [[no_unique_address]] Either<weighted, Vec<f64>, Unused<1>> weight;
    [[no_unique_address]] Either<positioned, Vec<Index>, Unused<2>> position;
  };

  static Row read(const auto& access) {
    Row row{Value::at(access)};
    if constexpr (masked) row.where = mask(Where::at(access) != 0);
    if constexpr (weighted) row.weight = convert<f64>(Weight::at(access));
    if constexpr (positioned) row.position = Place::at(access);
    return row;
  }
};

}  // namespace kernkeep::kernels
