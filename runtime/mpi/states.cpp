#include "states.hpp"

#include <array>

#include "message.hpp"
#include "reduce/partial/pieces.hpp"

namespace kernkeep::inline v1::mpi {

void States::add(const Dims& offsets, const Array& states) {
  Box box(offsets.begin(), offsets.end());
  box.insert(box.end(), states.shape().begin(), states.shape().end());
  const auto [patch, is_new] = patches_.try_emplace(std::move(box), states);
  if (is_new) return;
  patch->second =
      piece_->reduction.merge(piece_->like(), std::array{patch->second.view(), states.view()});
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
  if (patches_.size() == 1) return patches_.begin()->second;
  const Dims& shape = piece_->types.front().shape;
  std::vector<engine::StatePatch> all;
  all.reserve(patches_.size());
  for (const auto& [box, states] : patches_)
    all.push_back({states.view(), std::span(box).first(shape.size())});
  return engine::merge_patches(piece_->reduction, piece_->like(), all, shape);
}

}  // namespace kernkeep::inline v1::mpi
