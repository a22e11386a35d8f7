// `_core.Call`, a call of `reduce` that is read but not run: what the package asks about a
// reduction, and the steps in which Dask and MPI do it.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "arrays.hpp"
#include "gil.hpp"
#include "parsed_call.hpp"
#include "reduce/ops/weights.hpp"
#include "reduce/partial/states.hpp"

namespace kernkeep::inline v1::python {
namespace {

using namespace nb::literals;
using Lengths = std::vector<std::int64_t>;

/// The arguments refer to the values of `keywords`.
Arguments match_keywords(const nb::dict& keywords) {
  static const Signature* const signature = new Signature(nullptr);
  std::vector<PyObject*> values;
  std::vector<PyObject*> names;
  for (const auto [name, value] : keywords) {
    names.push_back(name.ptr());
    values.push_back(value.ptr());
  }
  return signature->match({values, names});
}

Missing read_missing(const std::optional<std::string>& name) {
  if (!name) return Missing::refuse;
  return *name == "mark_empty" ? Missing::mark_empty : Missing::mark;
}

class PendingCall {
 public:
  PendingCall(const std::optional<std::string>& missing, bool whole, nb::kwargs keywords)
      : keywords_(std::move(keywords)), parsed_(nullptr, match_keywords(keywords_)) {
    parsed_.mark(read_missing(missing));
    if (whole) parsed_.keep_results_whole();
  }

  const Input& input() const { return parsed_.input(); }
  Reduction reduction() const {
    return {{parsed_.reducers().begin(), parsed_.reducers().end()},
            parsed_.options(),
            parsed_.runtime()};
  }

  nb::tuple axes() const { return to_tuple(reduced_axes()); }
  bool mergeable() const { return engine::works_in_pieces(parsed_.call()); }

  bool needs_positions() const {
    return std::ranges::any_of(parsed_.reducers(), [](const Reducer& reducer) {
      return engine::info_of(reducer).needs_positions;
    });
  }

  nb::object align_weights(const Lengths& values, const Lengths& weights) const {
    const auto along =
        engine::align_weights(values, weights, parsed_.options(), parsed_.reducers());
    return along ? nb::object(to_tuple(*along)) : nb::none();
  }

  nb::list result_types() const {
    nb::list types;
    for (const ResultType& type : parsed_.result_types(parsed_.call())) {
      types.append(nb::make_tuple(to_tuple(type.shape), to_dtype(type.dtype)));
    }
    return types;
  }

  void prepare() const {
    const engine::Call call = parsed_.call();
    const WithoutGil released;
    parsed_.runtime().compile(call.recipes());
  }

  nb::object run() const { return parsed_.run(parsed_.call()); }

  nb::list run_piece(std::int64_t first_index, std::int64_t start, std::int64_t stop,
                     nb::handle earlier) const {
    const std::optional<View> states =
        earlier.is_none() ? std::nullopt : std::optional(view_of(earlier));
    const engine::PieceOfLines piece{first_index, start, stop, states ? &*states : nullptr};
    const engine::Call call = parsed_.call();
    return parsed_.to_python(without_gil([&] { return call.run(piece); }));
  }

  nb::object partial(std::int64_t first_index) const {
    return to_ndarray(with_states([&](auto& states) { return states.of_piece(first_index); }));
  }

  nb::object partial_at(const Placement* placement) const {
    if (placement) {
      return to_ndarray(with_states([&](auto& states) { return states.of_piece(*placement); }));
    }
    engine::check_without_placement(parsed_.reducers());
    return partial(0);
  }

  nb::object merge(const std::vector<nb::object>& parts) const {
    std::vector<View> views;
    views.reserve(parts.size());
    for (const nb::object& part : parts) views.push_back(view_of(part));
    return to_ndarray(with_states([&](auto& states) { return states.merge(views); }));
  }

  /// `places` has, for each of `parts`, the number of each of its groups among all `count`.
  nb::object merge_groups(const std::vector<nb::object>& parts, const std::vector<Lengths>& places,
                          std::int64_t count) const {
    std::vector<engine::StatePatch> patches;
    patches.reserve(parts.size());
    for (std::size_t i = 0; i < parts.size(); ++i) {
      patches.push_back({view_of(parts[i]), {}, places.at(i)});
    }
    Dims shape = engine::StateTag::shape_of(patches.at(0).states);
    shape[reduced_axes()[0]] = count;
    return to_ndarray(with_states([&](auto& states) { return states.merge(patches, shape); }));
  }

  nb::list finish(nb::handle merged) const {
    const View view = view_of(merged);
    return parsed_.to_python(with_states([&](auto& states) { return states.finish(view); }));
  }

 private:
  Dims reduced_axes() const {
    return engine::reduced_axes(parsed_.reducers(), parsed_.options(), input().shape().size());
  }

  template <class Work>
  std::invoke_result_t<Work, const engine::States&> with_states(const Work& work) const {
    const engine::Call call = parsed_.call();
    const WithoutGil released;
    const engine::States states(call);
    return work(states);
  }

  nb::dict keywords_;
  ParsedCall parsed_;
};

}  // namespace

Reduction reduction_of(nb::handle call) { return nb::cast<const PendingCall&>(call).reduction(); }

const Input& input_of(nb::handle call) { return nb::cast<const PendingCall&>(call).input(); }

void bind_call(nb::module_& module) {
  nb::class_<Placement>(module, "Placement")
      .def("__init__", [](Placement* self, const Lengths& offsets, const Lengths& shape) {
        new (self) Placement{offsets, shape};
      });
  nb::class_<PendingCall>(module, "Call")
      .def(nb::init<const std::optional<std::string>&, bool, nb::kwargs>(),
           "_missing"_a = nb::none(), "_whole"_a = false, "keywords"_a)
      .def_prop_ro("axes", &PendingCall::axes)
      .def_prop_ro("mergeable", &PendingCall::mergeable)
      .def_prop_ro("needs_positions", &PendingCall::needs_positions)
      .def("align_weights", &PendingCall::align_weights)
      .def("result_types", &PendingCall::result_types)
      .def("prepare", &PendingCall::prepare)
      .def("run", &PendingCall::run)
      .def("run_piece", &PendingCall::run_piece, nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("partial", &PendingCall::partial)
      .def("partial_at", &PendingCall::partial_at, nb::arg().none())
      .def("merge", &PendingCall::merge)
      .def("merge_groups", &PendingCall::merge_groups)
      .def("finish", &PendingCall::finish);
}

}  // namespace kernkeep::inline v1::python
