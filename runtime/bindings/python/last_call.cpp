#include "last_call.hpp"

#include <algorithm>
#include <utility>

#include "arrays.hpp"

namespace kernkeep::inline v1::python {
namespace {

/// Whether it will always mean what it does now. Dropping such an object runs no Python code.
bool is_constant(PyObject* value) {
  return PyLong_CheckExact(value) || PyFloat_CheckExact(value) || PyUnicode_CheckExact(value) ||
         PyBool_Check(value) || value == Py_None;
}

bool starts_with_array(const RawArguments& given) {
  return given.values.size() > given.names.size() && is_plain_array(given.values.front());
}

bool are_same(const std::vector<nb::object>& kept, std::span<PyObject* const> given) {
  return std::ranges::equal(kept, given, {}, &nb::object::ptr);
}

void keep(std::vector<nb::object>& kept, std::span<PyObject* const> given) {
  kept.clear();
  for (PyObject* const object : given) kept.push_back(nb::borrow(object));
}

}  // namespace

nb::object LastCall::repeat(const RawArguments& given) {
  if (!call_ || !starts_with_array(given) || !are_same(constants_, given.values.subspan(1)) ||
      !are_same(names_, given.names) || !lies_like(given.values.front(), call_->like()) ||
      thread_ != std::this_thread::get_id()) {
    return {};
  }
  latest_plan_ = nullptr;
  return new_result(call_->result_type(),
                    [&](void* result) { call_->run(data_of(given.values.front()), result); });
}

void LastCall::remember(const RawArguments& given, const engine::Call& call) {
  // Keeping a call costs a third of making it, which a loop over changing layouts would not regain.
  if (std::exchange(latest_plan_, &call.plan()) != &call.plan()) return;
  if (!engine::RepeatedCall::suits(call) || !starts_with_array(given) ||
      !std::ranges::all_of(given.values.subspan(1), is_constant) ||
      !std::ranges::all_of(given.names, is_constant)) {
    return;
  }
  call_.reset();
  keep(constants_, given.values.subspan(1));
  keep(names_, given.names);
  thread_ = std::this_thread::get_id();
  call_.emplace(call);
}

}  // namespace kernkeep::inline v1::python
