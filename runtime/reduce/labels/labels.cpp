#include "reduce/labels/labels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include <fmt/core.h>

#include "reduce/array/integers.hpp"

namespace kernkeep::inline v1::engine {
namespace {

using kernels::no_label;
using Stretch = std::span<const std::int64_t>;

/// Without a count, a label from here up that also exceeds the number of labels is taken for a fill
/// value. Its empty groups would take over 12 GB.
constexpr Index least_fill_label = Index{1} << 29;

/// Calls `visit` with the labels, as an array of their type.
void with_type(char* bytes, Index width, const auto& visit) {
  if (width == 1) return visit(reinterpret_cast<std::int8_t*>(bytes));
  if (width == 2) return visit(reinterpret_cast<std::int16_t*>(bytes));
  visit(reinterpret_cast<std::int32_t*>(bytes));
}

/// Copies whole cache lines of labels that all fit 32 bits with a sign, and returns the highest.
/// SSE2 can do all of this.
std::optional<Index> narrow_quickly(Stretch values, Member* labels) {
  using Four [[gnu::vector_size(4 * sizeof(Member))]] = std::int32_t;
  constexpr std::size_t line = 8;
  constexpr std::uintptr_t bytes_ahead = 4096;
  if (values.size() % line != 0) return std::nullopt;
  Four excess{};
  Four highest = Four{} - 1;
  for (std::size_t first = 0; first < values.size(); first += line) {
    const std::int64_t* const from = values.data() + first;
    __builtin_prefetch(
        std::bit_cast<const void*>(std::bit_cast<std::uintptr_t>(from) + bytes_ahead));
    for (std::size_t i = 0; i < line; i += 4) {
      Four a;
      Four b;
      std::memcpy(&a, from + i, sizeof a);
      std::memcpy(&b, from + i + 2, sizeof b);
      const Four low = __builtin_shufflevector(a, b, 0, 2, 4, 6);
      const Four high = __builtin_shufflevector(a, b, 1, 3, 5, 7);
      excess |= high ^ (low >> 31);
      highest = low > highest ? low : highest;
      const Four narrow = low | high;
      std::memcpy(labels + first + i, &narrow, sizeof narrow);
    }
  }
  if ((excess[0] | excess[1] | excess[2] | excess[3]) != 0) return std::nullopt;
  return std::max({highest[0], highest[1], highest[2], highest[3]});
}

/// The same for any labels. Throws Error for the first that is too high.
Index narrow_carefully(const Integers& source, Index position, Stretch values, Member* labels,
                       std::optional<Index> count) {
  const Index limit = count.value_or(max_grouped);
  Index highest = -1;
  for (const std::int64_t label : values) {
    if (label >= limit) {
      source.refuse(position, label, fmt::format("out of range for {} groups", limit));
    }
    if (label >= least_fill_label && label >= source.size() && !count) {
      source.refuse(position, label,
                    "which looks like a fill value: make it negative, or give the number of "
                    "groups if there are that many");
    }
    highest = std::max(highest, label);
    *labels++ = label < 0 ? no_label : static_cast<Member>(label);
    ++position;
  }
  return highest;
}

/// Calls `visit(position, label)` for each label that names a group.
void for_each_labelled(const Labels& labels, const auto& visit) {
  std::array<Member, Integers::stretch> buffer;
  for (Index first = 0; first < labels.size(); first += Integers::stretch) {
    const auto some = std::span(buffer).first(std::min(Integers::stretch, labels.size() - first));
    labels.read(first, 1, some);
    for (Index position = first; const Member label : some) {
      if (label != no_label) visit(position, label);
      ++position;
    }
  }
}

}  // namespace

Labels::Labels(const View& labels, std::optional<Index> count, Index origin)
    : shape_(labels.shape()), size_(labels.size()) {
  const Integers source(labels, "labels", origin, Integers::Axes::any);
  check_length("labels", size_, max_grouped);
  if (count && (*count < 0 || *count > max_grouped)) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("labels cannot have {} groups: the limit is {}", *count, max_grouped));
  }
  widen_for(count.value_or(0), 0);

  std::array<Member, Integers::stretch> buffer;
  source.scan_once([&](Index position, Stretch values) {
    std::optional<Index> highest = narrow_quickly(values, buffer.data());
    if (!highest || *highest >= count.value_or(least_fill_label)) {
      highest = narrow_carefully(source, position, values, buffer.data(), count);
    }
    if (*highest >= count_) widen_for(*highest + 1, position);
    write(position, std::span(buffer).first(values.size()));
  });
}

void Labels::widen_for(Index count, Index filled) {
  count_ = count;
  Index width = 1;
  while (width < 4 && count > Index{1} << (8 * width - 1)) width *= 2;
  if (width == width_) return;
  Buffer<char> wider = allocate<char>(size_ * width);
  with_type(bytes_.get(), width_, [&](const auto* from) {
    with_type(wider.get(), width, [&](auto* to) { std::copy_n(from, filled, to); });
  });
  bytes_ = std::move(wider);
  width_ = width;
}

void Labels::write(Index first, std::span<const Member> labels) {
  with_type(bytes_.get(), width_, [&]<class T>(T* to) {
    std::ranges::transform(labels, to + first, [](Member label) { return static_cast<T>(label); });
  });
}

View Labels::view() const {
  const DType narrow = width_ == 1 ? DType::int8 : DType::int16;
  return {bytes_.get(), width_ == 4 ? DType::int32 : narrow, shape_};
}

void Labels::read(Index first, Index stride, std::span<Member> labels) const {
  with_type(bytes_.get(), width_, [&](const auto* from) {
    const auto widen = [](std::int32_t label) { return static_cast<Member>(label); };
    if (stride == 1) {
      std::transform(from + first, from + first + labels.size(), labels.data(), widen);
      return;
    }
    for (Index i = 0; i < std::ssize(labels); ++i) labels[i] = widen(from[first + i * stride]);
  });
}

GroupLists Labels::lists() const {
  GroupLists lists{.ranges = std::vector<GroupLists::Range>(count_), .extent = size_};
  for_each_labelled(*this, [&](Index, Member label) { ++lists.ranges[label].size; });
  Index total = 0;
  for (GroupLists::Range& range : lists.ranges) {
    range.first = total;
    total += std::exchange(range.size, 0);
  }
  lists.indices = allocate<Member>(total);
  for_each_labelled(*this, [&](Index position, Member label) {
    GroupLists::Range& range = lists.ranges[label];
    lists.indices[range.first + range.size++] = static_cast<Member>(position);
  });
  return lists;
}

}  // namespace kernkeep::inline v1::engine
