#pragma once

#include "../simd/element.hpp"

namespace kernkeep::kernels {

/// Where the first `count` lanes of a pack go. The other lanes repeat some of those.
struct Place {
  const Block& block;
  Index count;
  Index first_output = 0;          ///< Lane `l` is output `first_output + l`,
  Index group = 0;                 ///< of this group;
  const Member* groups = nullptr;  ///< or else it is the one output of `groups[l]`.

  /// The place of pack number `pack`, along or across.
  static Place of_pack(const Block& block, Index pack) {
    const Index first = lesser(pack * lanes, block.last_pack);
    return {block, lesser<Index>(lanes, block.outputs - first), first};
  }

  /// The place of one lane, for a result that is found alone.
  Place of_lane(Index lane) const {
    if (groups) return {block, 1, 0, groups[lane]};
    return {block, 1, first_output + lane, group};
  }
};

inline Index pack_count(const Block& block) { return (block.outputs + lanes - 1) / lanes; }

inline void refuse(const Place& place, Mask refused) {
  const Vec<Member> groups =
      place.groups ? load_lanes(place.groups) : splat(static_cast<Member>(place.group));
  const Index first = __builtin_reduce_min(select(refused, groups, splat(highest<Member>)));
  *place.block.first_refused = lesser(*place.block.first_refused, first);
}

/// Writes result number `slot`, `offset` bytes from its place. Each value came from `count` others.
template <class Source, class Result>
void deliver(const Place& place, int slot, Values<Result> values, Vec<Index> count,
             Index offset = 0) {
  using Word = Unsigned<Result>;
  const Block& block = place.block;
  const FillRule& rule = block.arguments->results[slot].fill_rule;
  Vec<Word> bits = encode<Result>(values);
  const Mask too_few = mask(count < rule.least_count);
  if (rule.least_count > 0 && any(too_few)) [[unlikely]] {
    bits = select(too_few, splat(static_cast<Word>(rule.fill)), bits);
    if (rule.refuse) refuse(place, too_few);
  }

  const int stream = Source::streams + slot;
  const Index output_stride = block.output_strides[stream];
  const Index group_stride = block.strides[stream];
  const Index first = block.origin[stream] + offset + place.first_output * output_stride +
                      place.group * group_stride;
  if (place.groups) {
    // Backward, since the lanes past `count` name the last group again.
#pragma unroll
    for (int lane = lanes - 1; lane >= 0; --lane)
      store(first + place.groups[lane] * group_stride, Word{bits[lane]});
  } else if (place.count == lanes && output_stride == sizeof(Word)) {
    store(first, bits);
  } else if (place.count == lanes) {
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) store(first + lane * output_stride, Word{bits[lane]});
  } else {
    Word words[lanes];
    __builtin_memcpy(words, &bits, sizeof words);
    for (Index lane = 0; lane < place.count; ++lane)
      store(first + lane * output_stride, words[lane]);
  }
}

}  // namespace kernkeep::kernels
