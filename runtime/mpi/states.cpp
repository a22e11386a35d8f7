#include "states.hpp"

#include <algorithm>
#include <array>

#include "message.hpp"

namespace kernkeep::inline v1::mpi {
namespace {

/// The number, in the whole's C order, of record `index` of a patch.
std::int64_t place_of(std::int64_t index, const std::int64_t* offsets, const Dims& patch,
                      const Dims& whole) {
  std::int64_t place = 0;
  std::int64_t stride = 1;
  for (std::size_t axis = whole.size() - 1; axis-- > 0;) {
    place += (offsets[axis] + index % patch[axis]) * stride;
    index /= patch[axis];
    stride *= whole[axis];
  }
  return place;
}

std::int64_t record_size(const Array& states) { return states.shape()[states.shape().size() - 1]; }

void copy_record(const Array& from, std::int64_t index, const Array& to, std::int64_t place) {
  const std::int64_t size = record_size(from);
  std::copy_n(static_cast<const char*>(from.data()) + index * size, size,
              static_cast<char*>(to.data()) + place * size);
}

Array chosen_records(const Array& from, const std::vector<std::int64_t>& indices) {
  Array chosen(DType::uint8, {indices.size(), record_size(from)});
  for (std::int64_t i = 0; i < std::ssize(indices); ++i) copy_record(from, indices[i], chosen, i);
  return chosen;
}

}  // namespace

void States::merge_into(Array& earlier, const View& later) const {
  earlier = piece_->reduction.merge(piece_->like(), std::array{earlier.view(), later});
}

void States::add(const Dims& offsets, const Array& states) {
  Box box(offsets.begin(), offsets.end());
  box.insert(box.end(), states.shape().begin(), states.shape().end());
  const auto [patch, is_new] = patches_.try_emplace(std::move(box), states);
  if (!is_new) merge_into(patch->second, states.view());
}

std::string States::encode() const {
  std::string message;
  for (const auto& [box, states] : patches_) {
    put_dims(message, std::span(box).first(states.shape().size() - 1));
    put_array(message, states);
  }
  return message;
}

void States::append(std::string_view encoded) {
  for (MessageReader reader(encoded); reader.more();) {
    const Dims offsets = reader.dims();
    add(offsets, reader.array());
  }
}

Array States::whole() const {
  const Array& first = patches_.begin()->second;
  if (patches_.size() == 1) return first;
  Dims shape = piece_->types.front().shape;
  shape.push_back(record_size(first));
  Array all(DType::uint8, shape);
  std::vector<bool> filled(all.size() / record_size(all));

  // Patches overlap where the pieces do not form a grid.
  for (const auto& [box, states] : patches_) {
    std::vector<std::int64_t> indices;
    std::vector<std::int64_t> places;
    for (std::int64_t i = 0, count = states.size() / record_size(all); i < count; ++i) {
      const std::int64_t place = place_of(i, box.data(), states.shape(), shape);
      if (filled[place]) {
        indices.push_back(i);
        places.push_back(place);
      } else {
        copy_record(states, i, all, place);
        filled[place] = true;
      }
    }
    if (places.empty()) continue;
    Array merged = chosen_records(all, places);
    merge_into(merged, chosen_records(states, indices).view());
    for (std::int64_t i = 0; i < std::ssize(places); ++i) copy_record(merged, i, all, places[i]);
  }
  return all;
}

}  // namespace kernkeep::inline v1::mpi
