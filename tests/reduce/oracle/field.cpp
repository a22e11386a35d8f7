#include "reduce/oracle/field.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

namespace kernkeep::test {
namespace {

/// A NaN in every float type, so that a value read from a gap spoils the result.
constexpr std::byte poison{0xff};

/// The dense array, with its axes in memory order, that a field is a slice of.
class Base {
 public:
  Base(const Format& format, const Dims& shape, Layout layout)
      : shape_(shape), layout_(std::move(layout)), extents_(shape), strides_(shape) {
    while (layout_.order.size() < shape.size()) layout_.order.push_back(std::ssize(layout_.order));
    while (layout_.steps.size() < shape.size()) layout_.steps.push_back(1);
    Index stride = static_cast<Index>(size_of(format.stored)) + layout_.padding;
    for (std::size_t k = shape.size(); k-- > 0;) {
      extents_[k] = reach(layout_.order[k]) + layout_.margin;
      strides_[k] = stride;
      stride *= std::max<Index>(extents_[k], 1);
    }
  }

  Dims field_strides() const {
    Dims strides = shape_;
    for (std::size_t k = 0; k < shape_.size(); ++k) {
      strides[layout_.order[k]] = strides_[k] * layout_.steps[layout_.order[k]];
    }
    return strides;
  }

  View field_view(const std::byte* data, const Format& format) const {
    View view(data, format.stored, extents_, strides_, format.order);
    auto cast = format.casts.begin();
    Dims inverse = layout_.order;
    for (Index k = 0; k < std::ssize(shape_); ++k) {
      view = view.slice(k, slice(layout_.order[k]));
      if (cast != format.casts.end()) view = view.cast(*cast++);
      inverse[layout_.order[k]] = k;
    }
    view = view.transpose(inverse).broadcast_to(shape_);
    while (cast != format.casts.end()) view = view.cast(*cast++);
    return view;
  }

 private:
  Index reach(Index axis) const {
    return shape_[axis] == 0 ? 0 : (shape_[axis] - 1) * std::abs(layout_.steps[axis]) + 1;
  }

  Slice slice(Index axis) const {
    const Index step = layout_.steps[axis];
    if (step < 0 && shape_[axis] > 0) return {.start = reach(axis) - 1, .step = step};
    return {.stop = reach(axis), .step = std::max<Index>(step, 1)};
  }

  Dims shape_;
  Layout layout_;
  Dims extents_;
  Dims strides_;
};

std::size_t span_of(DType type, const Dims& shape, const Dims& strides) {
  if (product(shape) == 0) return 0;
  std::size_t bytes = size_of(type);
  for (std::size_t i = 0; i < shape.size(); ++i) bytes += (shape[i] - 1) * std::abs(strides[i]);
  return bytes;
}

Numbers read(const std::byte* origin, const Format& format, const Dims& shape,
             const Dims& strides) {
  Numbers values;
  values.reserve(product(shape));
  for (const Index offset : offsets_of(shape, strides)) {
    Number value = load(origin + offset, format.stored, format.order);
    DType type = format.stored;
    for (const DType cast : format.casts) value = convert(value, std::exchange(type, cast), cast);
    values.push_back(value);
  }
  return values;
}

}  // namespace

GuardedMemory::GuardedMemory(std::size_t size, bool at_end, std::size_t gap) {
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  const std::size_t usable = (size + gap + page - 1) / page * page;
  const std::size_t total = usable + 2 * page;
  void* start =
      ::mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  mapping_.reset(static_cast<std::byte*>(start), [total](std::byte* at) { ::munmap(at, total); });
  std::byte* first = mapping_.get() + page;
  if (::mprotect(first, usable, PROT_READ | PROT_WRITE) != 0) {
    throw std::system_error(errno, std::generic_category(), "mprotect");
  }
  bytes_ = {first + (at_end ? usable - size - gap : gap), size};
}

Field::Field(Format format, const Dims& shape, const Layout& layout)
    : format_(std::move(format)),
      shape_(shape),
      strides_(Base(format_, shape, layout).field_strides()),
      memory_(span_of(format_.stored, shape, strides_), layout.at_end, layout.gap),
      view_(Base(format_, shape, layout).field_view(bytes().data(), format_)) {
  std::ranges::fill(bytes(), poison);
}

Field::Field(Format format, const Dims& shape, const Numbers& values, const Layout& layout)
    : Field(std::move(format), shape, layout) {
  assign(values);
}

std::byte* Field::origin() const {
  std::byte* at = bytes().data();
  for (std::size_t i = 0; i < shape_.size() && !bytes().empty(); ++i) {
    if (strides_[i] < 0) at -= (shape_[i] - 1) * strides_[i];
  }
  return at;
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes what the field holds.
void Field::assign(const Numbers& values) {
  std::byte* const at = origin();
  std::size_t i = 0;
  for (const Index offset : offsets_of(shape_, strides_)) {
    const Number value = convert(values.at(i++), DType::float64, format_.stored);
    store(value, at + offset, format_.stored, format_.order);
  }
}

Numbers Field::values() const { return read(origin(), format_, shape_, strides_); }

bool Field::gaps_are_untouched() const {
  std::vector<std::byte> copy(bytes().begin(), bytes().end());
  const auto first = copy.begin() + (origin() - bytes().data());
  for (const Index offset : offsets_of(shape_, strides_)) {
    std::fill_n(first + offset, size_of(format_.stored), poison);
  }
  return std::ranges::count(copy, poison) == std::ssize(copy);
}

std::string Field::describe() const {
  std::string text(name_of(format_.stored));
  if (format_.order != std::endian::native) text += " swapped";
  for (const DType cast : format_.casts) text += fmt::format(" as {}", name_of(cast));
  return fmt::format("{}, shape {}, strides {}", text, to_string(shape_), to_string(strides_));
}

Index product(const Dims& shape) {
  Index size = 1;
  for (const Index length : shape) size *= length;
  return size;
}

std::string to_string(const Dims& dims) {
  std::string text;
  for (const Index value : dims) text += fmt::format("{}{}", text.empty() ? "" : ", ", value);
  return "(" + text + ")";
}

std::vector<Index> offsets_of(const Dims& shape, const Dims& strides) {
  std::vector<Index> offsets{0};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    std::vector<Index> longer;
    longer.reserve(offsets.size() * shape[axis]);
    for (const Index offset : offsets) {
      for (Index i = 0; i < shape[axis]; ++i) longer.push_back(offset + i * strides[axis]);
    }
    offsets = std::move(longer);
  }
  return offsets;
}

Numbers values_of(const View& view) {
  const Format format{
      view.stored_dtype(), view.byte_order(), {view.casts().begin(), view.casts().end()}};
  return read(static_cast<const std::byte*>(view.data()), format, view.shape(), view.strides());
}

}  // namespace kernkeep::test
