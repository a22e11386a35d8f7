#include "parsed_call.hpp"

#include <nanobind/stl/string_view.h>

#include <climits>

#include <fmt/core.h>

#include "arrays.hpp"
#include "conversions.hpp"
#include "gil.hpp"
#include "reduce/ops/numpy_types.hpp"
#include "reduce/ops/weights.hpp"

namespace kernkeep::inline v1::python {
namespace {

using P = Parameter;

nb::object in_memory(nb::object operand) {
  if (is_plain_array(operand)) return operand;
  throw Error(ErrorCode::unsupported_type, "a piece must be in memory, and not a Dask array");
}

/// Giving up the GIL and taking it back would cost as much as a quick call.
template <class Destination>
void run_into(const engine::Call& call, std::span<Destination> destination) {
  if (call.is_quick()) {
    call.run(destination);
  } else {
    const WithoutGil released;
    call.run(destination);
  }
}

nb::object run_to_tuple(const engine::Call& call, const std::vector<ResultType>& types) {
  std::vector<nb::object> arrays;
  std::vector<void*> data;
  arrays.reserve(types.size());
  data.reserve(types.size());
  for (const ResultType& type : types) {
    data.push_back(data_of(arrays.emplace_back(new_array(type.dtype, type.shape))));
  }
  run_into(call, std::span<void* const>(data));
  nb::list results;
  for (std::size_t i = 0; i < types.size(); ++i) {
    results.append(types[i].shape.empty() ? to_scalar(types[i].dtype, data[i]) : arrays[i]);
  }
  return nb::tuple(results);
}

}  // namespace

void ParsedCall::change_reducers(const auto& change) {
  if (only_) change(*only_);
  for (Reducer& reducer : list_) change(reducer);
}

ParsedCall::ParsedCall(const engine::OpInfo* info, const Arguments& arguments)
    : input_(read_input(arguments[P::a])) {
  if (info) {
    only_.emplace(info->op);
  } else {
    read_reducers(arguments);
  }
  read_options(arguments);
  if (const nb::handle method = arguments[P::method]) read_method(method);
  if (arguments.has(P::dtype, P::out, P::q, P::initial)) read_types(arguments);
  if (const nb::handle given = arguments[P::windows]) {
    const Windows windows = read_windows(given);
    change_reducers([&](Reducer& reducer) { reducer = reducer.with_windows(windows); });
  }
  if (const nb::handle where = arguments[P::where]) {
    mask_ = in_memory(as_mask(where));
    input_ = input_.where(view_of(mask_));
  }
  if (const nb::handle weights = arguments[P::weights]) add_weights(weights);
}

void ParsedCall::keep_results_whole() {
  change_reducers([](Reducer& reducer) {
    if (!reducer.mergeable()) reducer = reducer.with_whole_result();
  });
}

Input ParsedCall::read_input(nb::handle values) {
  if (is_plain_array(values) || !nb::isinstance(values, package().expression_type)) {
    values_ = in_memory(as_operand(values, P::a));
    return view_of(values_);
  }
  values_ = own(PyDict_Copy(nb::object(values.attr("_operands")).ptr()));
  const auto named = nb::borrow<nb::dict>(values_);
  for (const auto item : named) in_memory(nb::borrow(item.second));
  return parse_expression(nb::str(values.attr("_formula")), named);
}

void ParsedCall::read_reducers(const Arguments& arguments) {
  const nb::handle op = arguments[P::op];
  if (!PyList_Check(op.ptr()) && !PyTuple_Check(op.ptr())) {
    only_ = read_reducer(op);
    return;
  }
  for (const nb::handle item : op) list_.push_back(read_reducer(item));
  if (arguments.has(P::out, P::initial)) {
    throw Error(ErrorCode::unsupported_type, "out and initial take one operation, not a list");
  }
}

void ParsedCall::read_options(const Arguments& arguments) {
  if (const nb::handle axis = arguments[P::axis]) {
    read_axes(axis, input_.shape().size(), options_.axes);
  }
  if (const nb::handle groups = arguments[P::groups]) options_.groups = read_groups(groups);
  if (const nb::handle keepdims = arguments[P::keepdims]) options_.keepdims = read_truth(keepdims);
  if (const nb::handle ddof = arguments[P::ddof]) options_.ddof = read_real(ddof, P::ddof);
  if (const nb::handle q = arguments[P::q]) read_q(q);
  if (const nb::handle fill = arguments[P::fill]) options_.fill = read_number(fill, P::fill);
  if (const nb::handle count = arguments[P::min_count]) {
    options_.min_count = read_count(count, P::min_count, INT64_MAX);
  }
  if (const nb::handle parameters = arguments[P::parameters]) {
    options_.parameters = to_doubles(as_reals(parameters, P::parameters));
  }
  int& threads = options_.execution.threads;
  if (const nb::handle count = arguments[P::threads]) {
    threads = static_cast<int>(read_count(count, P::threads, INT_MAX));
  }
  if (threads == 0) threads = default_threads();
  if (const nb::handle runtime = arguments[P::runtime]) runtime_ = read_runtime(runtime);
}

void ParsedCall::read_q(nb::handle q) {
  if (PyFloat_CheckExact(q.ptr()) || PyLong_CheckExact(q.ptr())) {
    options_.q.emplace<double>(read_real(q, P::q));
    return;
  }
  q_array_ = as_reals(q, P::q);
  std::vector<double> list = to_doubles(q_array_);
  if (shape_of(q_array_).empty()) {
    options_.q.emplace<double>(list.front());
  } else {
    options_.q.emplace<std::vector<double>>(std::move(list));
  }
}

/// Like `q`, it is for those reducers of a list that take it.
void ParsedCall::read_method(nb::handle name) {
  std::string_view text;
  if (!nb::try_cast(name, text)) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("method must be a name, not {}", nb::repr(name).c_str()));
  }
  const QuantileMethod method = parse_quantile_method(text);
  if (method == QuantileMethod::linear) return;
  change_reducers([&](Reducer& reducer) {
    if (engine::takes_q(reducer)) reducer = reducer.with_method(method);
  });
}

void ParsedCall::read_types(const Arguments& arguments) {
  out_ = arguments[P::out];
  if (out_) out_array_ = as_output(out_);

  change_reducers([&](Reducer& reducer) {
    std::optional<DType> type;
    if (arguments.has(P::dtype)) {
      type = read_dtype(arguments[P::dtype]);
    } else if (out_) {
      const std::optional<DType> of_out = dtype_of_array(out_array_);
      if (of_out) type = engine::dtype_for_output(reducer, input_.dtype(), *of_out);
    }
    if (q_array_ && engine::takes_q(reducer)) {
      const DType of_q = dtype_of_array(q_array_).value_or(DType::float64);
      if (of_q == DType::float32) reducer = reducer.with_float32_q();
      if (!type) type = engine::dtype_for_q(reducer, input_.dtype(), of_q);
    }
    if (type) reducer = reducer.with_dtype(*type);
    if (const nb::handle initial = arguments[P::initial]) {
      reducer = reducer.with_initial(read_number(initial, P::initial));
    }
  });
}

void ParsedCall::add_weights(nb::handle weights) {
  weights_ = in_memory(as_operand(weights, P::weights));
  const View view = view_of(weights_);
  const auto along = engine::align_weights(input_.shape(), view.shape(), options_, reducers());
  input_ = input_.weighted(engine::aligned_view(view, along, input_.shape().size()));
}

/// The engine takes `q` as a list, and gives it one axis. In NumPy it keeps all of its own.
void ParsedCall::unfold_q(std::size_t result, Dims& shape) const {
  if (!q_array_) return;
  Dims unfolded = shape_of(q_array_);
  if (unfolded.size() < 2 || !engine::takes_q(reducers()[result])) return;
  for (std::size_t axis = 1; axis < shape.size(); ++axis) unfolded.push_back(shape[axis]);
  shape = unfolded;
}

std::vector<ResultType> ParsedCall::result_types(const engine::Call& call) const {
  std::vector<ResultType> types;
  for (std::size_t i = 0; i < reducers().size(); ++i) {
    unfold_q(i, types.emplace_back(call.result_type(i)).shape);
  }
  return types;
}

nb::list ParsedCall::to_python(const std::vector<Array>& results) const {
  nb::list arrays;
  for (std::size_t i = 0; i < results.size(); ++i) {
    nb::object array = to_ndarray(results[i]);
    if (options_.missing != Missing::refuse) {
      const Array* const missing = results[i].missing();
      array = imported("numpy.ma", "MaskedArray")(
          array, missing ? to_ndarray(*missing) : nb::bool_(false));
    }
    Dims shape = results[i].shape();
    unfold_q(i, shape);
    arrays.append(array.attr("reshape")(to_tuple(shape)));
  }
  return arrays;
}

engine::Call ParsedCall::call() const {
  try {
    return {reducers(), options_, runtime(), input_};
  } catch (const engine::InitialOutOfRange& error) {
    PyErr_SetString(PyExc_OverflowError, error.what());  // As in NumPy.
    throw nb::python_error();
  }
}

nb::object ParsedCall::run(const engine::Call& call) const {
  if (options_.missing != Missing::refuse) {
    const nb::list results = to_python(without_gil([&] { return call.run(); }));
    return only_ ? nb::object(results[0]) : nb::tuple(results);
  }
  if (!only_) return run_to_tuple(call, result_types(call));
  if (q_array_) return run_one(call, result_types(call).front());
  return run_one(call, call.result_type(0));
}

nb::object ParsedCall::run_one(const engine::Call& call, const ResultType& type) const {
  const auto write = [&](void* const data) { run_into(call, std::span(&data, 1)); };
  if (!out_) return new_result(type, write);

  if (const auto output = output_of(out_array_, type.dtype, type.shape);
      output && type.shape == call.result_type(0).shape) {
    run_into(call, std::span(&*output, 1));
  } else {
    imported("kernkeep._inputs.arrays", "store")(new_result(type, write), out_array_);
  }
  return nb::borrow(out_);
}

}  // namespace kernkeep::inline v1::python
