#include "arrays.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#define NPY_TARGET_VERSION NPY_1_23_API_VERSION  // Which NumPy 1.24 shares.
#include <numpy/arrayobject.h>
#include <numpy/arrayscalars.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <span>

#include <fmt/core.h>

#include "module.hpp"
#include "reduce/array/types.hpp"

namespace kernkeep::inline v1::python {
namespace {

static_assert(std::is_same_v<npy_intp, Dims::value_type>);

// Set once, on import. The references are never given up.
std::array<PyArray_Descr*, 256> descriptors{};                          // By DType.
std::array<std::optional<DType>, NPY_NTYPES_LEGACY> types_by_number{};  // By NumPy's number.
PyObject* no_value = nullptr;

PyArray_Descr* descriptor_of(DType type) { return descriptors[static_cast<std::size_t>(type)]; }

std::optional<DType> type_of(int number) {
  return number >= 0 && number < NPY_NTYPES_LEGACY ? types_by_number[number] : std::nullopt;
}

PyArrayObject* as_numpy(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }
PyArray_Descr* as_descriptor(nb::handle dtype) {
  return reinterpret_cast<PyArray_Descr*>(dtype.ptr());
}

nb::object dtype_from(nb::handle value) {
  PyArray_Descr* dtype = nullptr;
  PyArray_DescrConverter(value.ptr(), &dtype);
  return own(dtype);
}

std::span<const npy_intp> per_axis(PyArrayObject* array, const npy_intp* values) {
  return {values, static_cast<std::size_t>(PyArray_NDIM(array))};
}

std::endian byte_order_of(PyArrayObject* array) {
  using enum std::endian;
  if (PyArray_ISNOTSWAPPED(array)) return native;
  return native == little ? big : little;
}

[[noreturn]] void refuse_type(PyArray_Descr* dtype) {
  throw Error(ErrorCode::unsupported_type,
              fmt::format("kernkeep takes bool, integers, float16, float32 and float64, not {}",
                          nb::str(nb::handle(reinterpret_cast<PyObject*>(dtype))).c_str()));
}

}  // namespace

void import_numpy() {
  if (_import_array() < 0) throw nb::python_error();
  no_value = nb::getattr(nb::module_::import_("numpy"), "_NoValue", nb::none()).release().ptr();
  for (const auto& row : engine::dtypes()) {
    descriptors[static_cast<std::size_t>(row.type)] =
        as_descriptor(dtype_from(nb::str(row.name.data(), row.name.size())).release());
  }
  // NumPy has several numbers for some types, such as long and long long.
  for (int number = 0; number < NPY_NTYPES_LEGACY; ++number) {
    const nb::object dtype = own(PyArray_DescrFromType(number));
    for (const auto& row : engine::dtypes()) {
      if (as_descriptor(dtype)->kind == row.kind &&
          std::cmp_equal(PyDataType_ELSIZE(as_descriptor(dtype)), row.size)) {
        types_by_number[number] = row.type;
      }
    }
  }
}

bool is_plain_array(nb::handle value) noexcept { return PyArray_CheckExact(value.ptr()); }

bool is_no_value(nb::handle value) noexcept { return value.ptr() == no_value; }

char kind_of(nb::handle array) noexcept { return PyArray_DESCR(as_numpy(array))->kind; }

Dims shape_of(nb::handle array) { return per_axis(as_numpy(array), PyArray_DIMS(as_numpy(array))); }

bool is_writable(nb::handle array) noexcept { return PyArray_ISWRITEABLE(as_numpy(array)); }

std::optional<DType> dtype_of_array(nb::handle array) noexcept {
  return type_of(PyArray_TYPE(as_numpy(array)));
}

View view_of(nb::handle array) {
  if (!is_plain_array(array)) throw Error(ErrorCode::unsupported_type, "expected a NumPy array");
  PyArrayObject* const numpy = as_numpy(array);
  const std::optional<DType> type = dtype_of_array(array);
  if (!type) refuse_type(PyArray_DESCR(numpy));
  return {PyArray_DATA(numpy), *type, shape_of(array), per_axis(numpy, PyArray_STRIDES(numpy)),
          byte_order_of(numpy)};
}

bool lies_like(nb::handle array, const View& view) noexcept {
  PyArrayObject* const numpy = as_numpy(array);
  return dtype_of_array(array) == view.stored_dtype() &&
         byte_order_of(numpy) == view.byte_order() &&
         std::ranges::equal(per_axis(numpy, PyArray_DIMS(numpy)), view.shape()) &&
         std::ranges::equal(per_axis(numpy, PyArray_STRIDES(numpy)), view.strides());
}

std::optional<Output> output_of(nb::handle array, DType type, const Dims& shape) {
  PyArrayObject* const numpy = as_numpy(array);
  if (dtype_of_array(array) != type || !PyArray_ISNOTSWAPPED(numpy) || shape_of(array) != shape) {
    return std::nullopt;
  }
  if (PyArray_FailUnlessWriteable(numpy, "out") < 0) throw nb::python_error();
  return std::optional<Output>(std::in_place, PyArray_DATA(numpy), type, shape,
                               Dims(per_axis(numpy, PyArray_STRIDES(numpy))));
}

void* data_of(nb::handle array) noexcept { return PyArray_DATA(as_numpy(array)); }

std::vector<double> to_doubles(nb::handle array) {
  const nb::object packed =
      own(PyArray_FROM_OTF(array.ptr(), NPY_FLOAT64, NPY_ARRAY_CARRAY_RO | NPY_ARRAY_FORCECAST));
  const auto* const first = static_cast<const double*>(data_of(packed));
  return {first, first + PyArray_SIZE(as_numpy(packed))};
}

DType read_dtype(nb::handle value) {
  const nb::object dtype = dtype_from(value);
  const std::optional<DType> type = type_of(as_descriptor(dtype)->type_num);
  if (!type) refuse_type(as_descriptor(dtype));
  return *type;
}

nb::object new_array(DType type, const Dims& shape) {
  return own(PyArray_SimpleNewFromDescr(static_cast<int>(shape.size()), shape.begin(),
                                        as_descriptor(to_dtype(type).release())));
}

nb::object to_ndarray(const Array& array) {
  auto share = std::make_unique<Array>(array);
  nb::capsule owner(share.get(), [](void* held) noexcept { delete static_cast<Array*>(held); });
  const Array* const kept = share.release();
  nb::object result =
      own(PyArray_SimpleNewFromData(static_cast<int>(kept->shape().size()), kept->shape().begin(),
                                    descriptor_of(kept->dtype())->type_num, kept->data()));
  if (PyArray_SetBaseObject(as_numpy(result), owner.release().ptr()) < 0) throw nb::python_error();
  return result;
}

nb::object to_scalar(DType type, const void* element) {
  if (type != DType::float64) {
    return own(PyArray_Scalar(const_cast<void*>(element), descriptor_of(type), nullptr));
  }
  // The commonest result skips NumPy's general conversion.
  nb::object scalar = own(PyArrayScalar_New(Double));
  std::memcpy(&PyArrayScalar_VAL(scalar.ptr(), Double), element, sizeof(double));
  return scalar;
}

nb::object to_dtype(DType type) {
  return nb::borrow(reinterpret_cast<PyObject*>(descriptor_of(type)));
}

nb::tuple to_tuple(const Dims& dims) {
  nb::list items;
  for (const std::int64_t item : dims) items.append(item);
  return nb::tuple(items);
}

}  // namespace kernkeep::inline v1::python
