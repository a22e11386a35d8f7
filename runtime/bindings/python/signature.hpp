#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "reduce/ops/operations.hpp"

// Which parameters each reduction has, and how the arguments of a call are matched to them.
namespace kernkeep::inline v1::python {

namespace nb = nanobind;

enum class Parameter : std::uint8_t {
  a,
  op,
  q,
  axis,
  dtype,
  out,
  ddof,
  overwrite_input,
  method,
  keepdims,
  initial,
  where,
  mean,
  correction,
  parameters,
  groups,
  windows,
  weights,
  min_count,
  fill,
  threads,
  runtime,
};
inline constexpr std::size_t parameter_count = 22;

const char* name_of(Parameter parameter) noexcept;
using kernkeep::name_of;

/// The arguments of a vectorcall as Python passes them.
struct RawArguments {
  std::span<PyObject* const> values;  ///< Those given by position, and then those with `names`.
  std::span<PyObject* const> names;
};

/// The arguments of one call, borrowed. Those that were left out, or mean the default, are null.
class Arguments {
 public:
  nb::handle operator[](Parameter parameter) const noexcept {
    return has(parameter) ? values_[static_cast<std::size_t>(parameter)] : nullptr;
  }
  /// Whether any of these was given.
  bool has(std::same_as<Parameter> auto... parameters) const noexcept {
    return (given_ & (bit_of(parameters) | ...)) != 0;
  }
  void set(Parameter parameter, nb::handle value) noexcept {
    values_[static_cast<std::size_t>(parameter)] = value.ptr();
    given_ |= bit_of(parameter);
  }
  void erase(Parameter parameter) noexcept { given_ &= ~bit_of(parameter); }

  /// Those that were given, by name.
  nb::dict to_dict() const;

  static constexpr std::uint32_t bit_of(Parameter parameter) noexcept {
    return std::uint32_t{1} << static_cast<unsigned>(parameter);
  }

 private:
  std::uint32_t given_ = 0;
  std::array<PyObject*, parameter_count> values_;  // Not cleared: `given_` says which are set.
};

/// The parameters of one function, in NumPy's order. They follow from its operation's row.
class Signature {
 public:
  /// With no `info`, that of `reduce`. A method's `self` is its `groups` or its `windows`.
  explicit Signature(const engine::OpInfo* info, std::optional<Parameter> self = {});

  /// Throws TypeError where a Python function would.
  Arguments match(const RawArguments& given) const;

  const engine::OpInfo* info() const noexcept { return info_; }
  std::string name() const;
  std::string qualified_name() const;
  /// As `__text_signature__`.
  std::string text() const;
  std::string docstring() const;

 private:
  struct Slot {
    Parameter parameter;
    PyObject* name;  // Interned, and never given up.
  };

  Parameter find(PyObject* keyword) const;
  [[noreturn]] void refuse(const std::string& complaint) const;

  const engine::OpInfo* info_;
  std::optional<Parameter> self_;
  std::vector<Slot> slots_;
  std::size_t required_ = 0;    // So many of the first slots have no default,
  std::size_t positional_ = 0;  // and so many may be given by position.
};

}  // namespace kernkeep::inline v1::python
