#pragma once

#include <nanobind/nanobind.h>

#include <string_view>

namespace kernkeep::inline v1::python {

/// The contents of an argument of type bytes. Unlike `nanobind::bytes`, it can be read without the
/// GIL.
struct Bytes : std::string_view {};

}  // namespace kernkeep::inline v1::python

template <>
struct nanobind::detail::type_caster<kernkeep::python::Bytes> {
  NB_TYPE_CASTER(kernkeep::python::Bytes, const_name("bytes"))

  bool from_python(handle source, std::uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    if (!isinstance<bytes>(source)) return false;
    value = {{PyBytes_AS_STRING(source.ptr()), borrow<bytes>(source).size()}};
    return true;
  }
};
