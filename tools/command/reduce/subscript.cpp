#include "command/reduce/subscript.hpp"

#include <fmt/core.h>

#include "command/cli/notation.hpp"
#include "reduce/array/geometry.hpp"

namespace kernkeep::inline v1::command {
namespace {

Slice parse_slice(std::string_view text, std::string_view option) {
  const std::vector<std::string_view> parts = split(text, ':');
  if (parts.size() > 3) throw expected("start:stop:step", text, option);
  const auto part = [&](std::size_t i) -> std::optional<std::int64_t> {
    if (i >= parts.size() || parts[i].empty() || parts[i] == "None") return std::nullopt;
    return parse_integer(parts[i], option);
  };
  if (part(2) == 0) throw expected("a step other than 0", text, option);
  return {part(0), part(1), part(2).value_or(1)};
}

}  // namespace

Subscript::Subscript(std::string_view text, std::string_view option) {
  for (const std::string& item : parse_list({std::string(text)}, option).items) {
    if (item == "...") {
      if (axes_ != items_.size()) throw expected("at most one '...'", text, option);
      items_.emplace_back(Ellipsis{});
      continue;
    }
    ++axes_;
    if (item.find(':') == std::string::npos) {
      items_.emplace_back(parse_integer(item, option));
    } else {
      items_.emplace_back(parse_slice(item, option));
    }
  }
}

View Subscript::apply(View view) const {
  const std::size_t rank = view.shape().size();
  if (axes_ > rank) {
    throw Error(ErrorCode::invalid_axis,
                fmt::format("too many indices for shape {}", engine::to_string(view.shape())));
  }
  // From the last, so that dropping an axis leaves the numbers in messages as the user counts them.
  auto axis = static_cast<std::int64_t>(axes_ == items_.size() ? axes_ : rank);
  for (std::size_t i = items_.size(); i-- > 0;) {
    if (const auto* index = std::get_if<std::int64_t>(&items_[i])) {
      view = view.select(--axis, *index);
    } else if (const auto* range = std::get_if<Slice>(&items_[i])) {
      view = view.slice(--axis, *range);
    } else {
      axis -= static_cast<std::int64_t>(rank - axes_);
    }
  }
  return view;
}

Dims Subscript::kept(const Dims& axes) const {
  Dims left;
  std::size_t axis = 0;
  const auto keep = [&](std::size_t count) {
    for (; count > 0; --count) left.push_back(axes[axis++]);
  };
  for (const auto& item : items_) {
    if (std::holds_alternative<std::int64_t>(item)) {
      ++axis;
    } else {
      keep(std::holds_alternative<Slice>(item) ? 1 : axes.size() - axes_);
    }
  }
  keep(axes.size() - axis);
  return left;
}

}  // namespace kernkeep::inline v1::command
