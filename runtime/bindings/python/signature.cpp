#include "signature.hpp"

#include <fmt/core.h>

#include "arrays.hpp"
#include "module.hpp"

namespace kernkeep::inline v1::python {
namespace {

using engine::OpInfo;

struct ParameterInfo {
  Parameter parameter;
  const char* name;
  const char* type;      // As a docstring gives it.
  const char* fallback;  // The default, as Python spells it.
  const char* help;
};

using enum Parameter;

constexpr std::array<ParameterInfo, parameter_count> parameter_table{{
    {a, "a", "array_like", "None",
     "Numbers or times: an array, which is never copied, or anything that NumPy converts to one.\n"
     "    It may also be a masked array, a column of pandas, an `expression` or a Dask array."},
    {op, "op", "str, Reducer or list of those", "None",
     "A name such as \"mean\", a `Reducer`, or a list of those."},
    {q, "q", "float or array_like of float", "None",
     "Quantiles from 0 to 1, or percentiles from 0 to 100. Its axes come first in the result.\n"
     "    As in NumPy 2, a list or an array widens the result to its own float type."},
    {axis, "axis", "int or tuple of int", "None",
     "One axis or several. By default all, or with groups or windows the last."},
    {dtype, "dtype", "data-type", "None",
     "The values are converted to this type as they are read. Sums, products, means and\n"
     "    variances are also returned in it, though sums are kept in 64 bits meanwhile."},
    {out, "out", "numpy.ndarray", "None",
     "An array of the result's shape that receives it, and is returned."},
    {ddof, "ddof", "float", "0",
     "A variance divides by the count, or the sum of the weights, less this."},
    {overwrite_input, "overwrite_input", "bool", "False", "Ignored: the input is never changed."},
    {method, "method", "str", "'linear'",
     "How a quantile is estimated: any of the thirteen methods of `numpy.quantile`."},
    {keepdims, "keepdims", "bool", "False", "Keep the reduced axes, with length 1."},
    {initial, "initial", "scalar", "None",
     "One more value for each sum, product, minimum or maximum."},
    {where, "where", "array_like of bool", "True",
     "An array of bool that says which values take part. As in NumPy, None leaves out all."},
    {mean, "mean", "array_like", "None",
     "The centre to take deviations from, in place of the mean. It saves no time, and does not\n"
     "    combine with `groups`, `windows`, `weights`, `min_count` or `fill`."},
    {correction, "correction", "float", "None", "Another name for `ddof`."},
    {parameters, "parameters", "array_like of float", "()", "The run-time numbers of a `Reducer`."},
    {groups, "groups", "Groups", "None", "Reduce each of these `Groups` along one axis."},
    {windows, "windows", "Windows", "None", "Reduce each of these `Windows` along one axis."},
    {weights, "weights", "array_like", "None",
     "For sums, means and variances: shaped like the reduced axes, as in `numpy.average`, or\n"
     "    else broadcast to the shape of `a`."},
    {min_count, "min_count", "int", "0", "A result from fewer values than this is missing."},
    {fill, "fill", "scalar", "None",
     "The result where there are no values, or fewer than `min_count`. Without it that is\n"
     "    the operation's identity or NaN, or else a ValueError."},
    {threads, "threads", "int", "0",
     "The most threads to use. 0 leaves it to `set_num_threads` and the runtime."},
    {runtime, "runtime", "Runtime", "None", "A `Runtime` to use in place of the default one."},
}};

consteval bool rows_are_in_place() {
  for (std::size_t i = 0; i < parameter_count; ++i) {
    if (static_cast<std::size_t>(parameter_table[i].parameter) != i) return false;
  }
  return true;
}
static_assert(rows_are_in_place());

const ParameterInfo& row_of(Parameter parameter) {
  return parameter_table[static_cast<std::size_t>(parameter)];
}

constexpr const char* about_reduce =
    "Reduce with one operation, or with a list of them in one pass over memory.";
constexpr const char* about_one_result =
    "numpy.ndarray or scalar\n"
    "    A NumPy scalar if no axis is left. It is masked if `a` is, and a Dask array if any input\n"
    "    is one.\n";
constexpr const char* about_lists =
    "tuple\n"
    "    One of those for each of a list of operations, which takes neither `out` nor `initial`.\n"
    "\nExamples\n--------\n"
    ">>> reduce([[1, 3], [2, 8]], [\"mean\", \"std\"], axis=1)\n"
    "(array([2., 5.]), array([1., 3.]))\n";

std::string summary_of(const OpInfo& info) {
  const bool in_numpy = nb::borrow<nb::dict>(nb::module_::import_("numpy").attr("__dict__"))
                            .contains(nb::str(info.name.data(), info.name.size()));
  return fmt::format("Return {}{}.{}", info.summary, info.op == info.plain ? "" : ", skipping NaN",
                     in_numpy ? fmt::format(" Like `numpy.{}`.", info.name) : "");
}

/// In NumPy, `where=None` is a mask that leaves out every value.
bool means_default(Parameter parameter, PyObject* value) {
  if (parameter == where ? value == Py_True : value == Py_None) return true;
  return is_no_value(value);
}

}  // namespace

const char* name_of(Parameter parameter) noexcept { return row_of(parameter).name; }

nb::dict Arguments::to_dict() const {
  nb::dict given;
  for (const ParameterInfo& row : parameter_table) {
    if (has(row.parameter)) given[row.name] = (*this)[row.parameter];
  }
  return given;
}

Signature::Signature(const OpInfo* info, std::optional<Parameter> self) : info_(info), self_(self) {
  const auto add = [&](bool wanted, std::initializer_list<Parameter> list) {
    if (!wanted) return;
    for (const Parameter parameter : list) {
      slots_.push_back(
          {parameter, own(PyUnicode_InternFromString(name_of(parameter))).release().ptr()});
    }
  };
  if (info) {
    const bool takes_q = info->q_scale != 0;
    const bool takes_initial = info->join != engine::Join::none;
    add(true, {a});
    add(takes_q, {q});
    required_ = slots_.size();
    add(true, {axis});
    add(info->dtype_is_result, {dtype});
    add(true, {out});
    add(info->takes_ddof, {ddof});
    add(info->order_statistic, {overwrite_input});
    add(takes_q, {method});
    add(true, {keepdims});
    add(takes_initial, {initial, where});
    positional_ = slots_.size();
    add(!info->dtype_is_result, {dtype});
    add(!takes_initial, {where});
    add(info->takes_ddof, {mean, correction});
  } else {
    add(true, {a, op});
    required_ = slots_.size();
    add(true, {axis});
    positional_ = slots_.size();
    add(true, {dtype, out, keepdims, where, initial, ddof, q, method, parameters});
  }
  add(!self, {groups, windows});
  add(true, {weights, min_count, fill, threads, runtime});
}

void Signature::refuse(const std::string& complaint) const {
  throw Error(ErrorCode::unsupported_type, fmt::format("{}() {}", qualified_name(), complaint));
}

Parameter Signature::find(PyObject* keyword) const {
  for (const Slot& slot : slots_) {
    if (slot.name == keyword) return slot.parameter;
  }
  // A keyword that was put together at run time is not interned.
  for (const Slot& slot : slots_) {
    if (PyUnicode_Compare(slot.name, keyword) == 0) return slot.parameter;
  }
  refuse(fmt::format("got an unexpected keyword argument {}", nb::repr(keyword).c_str()));
}

Arguments Signature::match(const RawArguments& given) const {
  PyObject* const* values = given.values.data();
  std::size_t positional = given.values.size() - given.names.size();
  Arguments arguments;
  if (self_) {
    if (positional == 0) refuse(fmt::format("must be called on a {}", row_of(*self_).type));
    arguments.set(*self_, *values++);
    --positional;
  }
  if (positional > positional_) {
    refuse(fmt::format("takes from {} to {} positional arguments but {} were given", required_,
                       positional_, positional));
  }
  std::uint32_t seen = 0;
  const auto take = [&](Parameter parameter, PyObject* value) {
    seen |= Arguments::bit_of(parameter);
    if (parameter == a || parameter == op || !means_default(parameter, value)) {
      arguments.set(parameter, value);
    }
  };
  for (std::size_t i = 0; i < positional; ++i) take(slots_[i].parameter, values[i]);
  for (std::size_t i = 0; i < given.names.size(); ++i) {
    const Parameter parameter = find(given.names[i]);
    if ((seen & Arguments::bit_of(parameter)) != 0) {
      refuse(fmt::format("got multiple values for argument '{}'", name_of(parameter)));
    }
    take(parameter, values[positional + i]);
  }
  for (std::size_t i = positional; i < required_; ++i) {
    if ((seen & Arguments::bit_of(slots_[i].parameter)) != 0) continue;
    refuse(fmt::format("is missing its argument '{}'", name_of(slots_[i].parameter)));
  }
  return arguments;
}

std::string Signature::name() const { return std::string(info_ ? info_->name : "reduce"); }

std::string Signature::qualified_name() const {
  return self_ ? fmt::format("{}.{}", row_of(*self_).type, name()) : name();
}

std::string Signature::text() const {
  std::string text = self_ ? "(self, /, " : "(";
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const ParameterInfo& row = row_of(slots_[i].parameter);
    text.append(i == 0 ? "" : ", ").append(i == positional_ ? "*, " : "").append(row.name);
    if (i >= required_) text.append("=").append(row.fallback);
  }
  return text + ")";
}

std::string Signature::docstring() const {
  std::string text = info_ ? summary_of(*info_) : about_reduce;
  if (self_) {
    text += fmt::format("\n\nEach {} along one axis, by default the last, gives one result.",
                        self_ == groups ? "group" : "window");
  }
  text += "\n\nParameters\n----------\n";
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const ParameterInfo& row = row_of(slots_[i].parameter);
    const bool refused = row.parameter == weights && info_ != nullptr && !info_->takes_weights;
    text +=
        fmt::format("{} : {}{}\n    {}\n", row.name, row.type, i < required_ ? "" : ", optional",
                    refused ? "Must be None: this operation takes no weights." : row.help);
  }
  text.append("\nReturns\n-------\n").append(about_one_result);
  return info_ ? text : text + about_lists;
}

}  // namespace kernkeep::inline v1::python
