#include "arrays.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#define NPY_TARGET_VERSION NPY_1_23_API_VERSION  // Which NumPy 1.24 shares.
#include <numpy/arrayobject.h>

#include <memory>
#include <span>
#include <string>

namespace kernkeep::inline v1::python {
namespace {

static_assert(std::is_same_v<npy_intp, Dims::value_type>);

int number_of(DType type) {
  constexpr int numbers[] = {NPY_BOOL,   NPY_INT8,    NPY_INT16,   NPY_INT32,
                             NPY_INT64,  NPY_UINT8,   NPY_UINT16,  NPY_UINT32,
                             NPY_UINT64, NPY_FLOAT16, NPY_FLOAT32, NPY_FLOAT64};
  return numbers[static_cast<int>(type)];
}

std::optional<DType> type_of(int number) {
  if (number == NPY_LONGLONG) return DType::int64;
  if (number == NPY_ULONGLONG) return DType::uint64;
  for (int i = static_cast<int>(DType::float64); i >= 0; --i) {
    if (number_of(static_cast<DType>(i)) == number) return static_cast<DType>(i);
  }
  return std::nullopt;
}

PyArrayObject* as_numpy(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

nb::object own(void* reference) {
  if (!reference) throw nb::python_error();
  return nb::steal(static_cast<PyObject*>(reference));
}

}  // namespace

void import_numpy() {
  if (_import_array() < 0) throw nb::python_error();
}

std::optional<View> try_view(nb::handle array) {
  if (!PyArray_CheckExact(array.ptr())) return std::nullopt;
  PyArrayObject* const numpy = as_numpy(array);
  const std::optional<DType> type = type_of(PyArray_TYPE(numpy));
  if (!type) return std::nullopt;
  constexpr auto swapped =
      std::endian::native == std::endian::little ? std::endian::big : std::endian::little;
  const auto rank = static_cast<std::size_t>(PyArray_NDIM(numpy));
  return std::optional<View>(std::in_place, PyArray_DATA(numpy), *type,
                             Dims(std::span(PyArray_DIMS(numpy), rank)),
                             Dims(std::span(PyArray_STRIDES(numpy), rank)),
                             PyArray_ISNOTSWAPPED(numpy) ? std::endian::native : swapped);
}

View view_of(nb::handle array) {
  if (std::optional<View> view = try_view(array)) return *std::move(view);
  if (!PyArray_CheckExact(array.ptr())) throw nb::type_error("expected a plain numpy.ndarray");
  const nb::handle dtype = reinterpret_cast<PyObject*>(PyArray_DESCR(as_numpy(array)));
  throw Error(ErrorCode::unsupported_type,
              std::string("kernkeep takes bool, integers, float16, float32 and float64, not ") +
                  nb::str(dtype).c_str());
}

Output output_of(nb::handle array) {
  const View view = view_of(array);
  if (PyArray_FailUnlessWriteable(as_numpy(array), "out") < 0) throw nb::python_error();
  if (view.byte_order() != std::endian::native) throw nb::value_error("out is byte-swapped");
  return {PyArray_DATA(as_numpy(array)), view.dtype(), view.shape(), view.strides()};
}

std::optional<DType> try_dtype(nb::handle value) {
  PyArray_Descr* dtype = nullptr;
  if (!PyArray_DescrConverter(value.ptr(), &dtype)) throw nb::python_error();
  const nb::object owner = own(dtype);
  return type_of(dtype->type_num);
}

nb::object new_array(DType type, const Dims& shape) {
  return own(PyArray_SimpleNew(static_cast<int>(shape.size()), shape.begin(), number_of(type)));
}

nb::object to_ndarray(const Array& array) {
  auto share = std::make_unique<Array>(array);
  nb::capsule owner(share.get(), [](void* held) noexcept { delete static_cast<Array*>(held); });
  const Array* const kept = share.release();
  nb::object result =
      own(PyArray_SimpleNewFromData(static_cast<int>(kept->shape().size()), kept->shape().begin(),
                                    number_of(kept->dtype()), kept->data()));
  if (PyArray_SetBaseObject(as_numpy(result), owner.release().ptr()) < 0) throw nb::python_error();
  return result;
}

nb::object to_scalar(DType type, void* element) {
  const nb::object dtype = to_dtype(type);
  return own(PyArray_Scalar(element, reinterpret_cast<PyArray_Descr*>(dtype.ptr()), nullptr));
}

nb::object to_dtype(DType type) { return own(PyArray_DescrFromType(number_of(type))); }

}  // namespace kernkeep::inline v1::python
