#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <utility>

#include "arrays.hpp"
#include "gil.hpp"
#include "kernkeep/reduce.hpp"
#include "module.hpp"
#include "reduce/run/call.hpp"

namespace kernkeep::inline v1::python {
namespace {

using namespace nb::literals;

template <class Work>
auto without_gil(Work work) {
  const WithoutGil released;
  return work();
}

/// An Input, and the arrays that it reads.
struct HeldInput {
  Input input;
  nb::tuple arrays;
};

nb::tuple to_tuple(const Dims& dims) {
  nb::list items;
  for (const std::int64_t item : dims) items.append(item);
  return nb::tuple(items);
}

nb::object to_indices(const std::vector<std::int64_t>& values) {
  nb::object array = new_array(DType::int64, {std::ssize(values)});
  std::ranges::copy(values, static_cast<std::int64_t*>(output_of(array).data()));
  return array;
}

/// Every group's members, as offsets and indices.
nb::tuple list_members(const Groups& groups) {
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int64_t> indices;
  for (std::int64_t group = 0; group < groups.size(); ++group) {
    const std::vector<std::int64_t> members = groups.members(group);
    indices.insert(indices.end(), members.begin(), members.end());
    offsets.push_back(std::ssize(indices));
  }
  return nb::make_tuple(to_indices(offsets), to_indices(indices));
}

/// Views the arrays, and then calls `make` on the views without the GIL.
Groups make_groups(auto make, auto... arrays) {
  return [&](const auto&... views) {
    return without_gil([&] { return make(views...); });
  }(view_of(arrays)...);
}

void bind_groups(nb::module_& module) {
  constexpr auto construct = [](const auto&... views) { return Groups(views...); };
  nb::class_<Groups>(module, "Groups")
      .def_static("from_lists",
                  [=](nb::handle offsets, nb::handle indices) {
                    return make_groups(construct, offsets, indices);
                  })
      .def_static("from_segments",
                  [=](nb::handle offsets) { return make_groups(construct, offsets); })
      .def_static("from_starts",
                  [](nb::handle indices, nb::handle starts, nb::handle counts) {
                    return make_groups(
                        [](const auto&... views) { return Groups::from_starts(views...); }, indices,
                        starts, counts);
                  })
      .def_static(
          "from_labels",
          [](nb::handle labels, std::optional<std::int64_t> count) {
            return make_groups([&](const View& view) { return Groups::from_labels(view, count); },
                               labels);
          },
          "labels"_a, "count"_a.none())
      .def_prop_ro("size", &Groups::size)
      .def_prop_ro("extent", &Groups::extent)
      .def("members",
           [](const Groups& self, std::int64_t group) { return to_indices(self.members(group)); })
      .def("list_members", list_members);
}

void bind_reducer(nb::module_& module) {
  nb::class_<Reducer>(module, "Reducer")
      .def_static("built_in", [](std::string_view name) { return Reducer(parse_op(name)); })
      .def_static(
          "custom",
          [](std::string name, std::string source, bool gathered, std::string_view result,
             int parameters, bool skip_nan) {
            using Kind = CustomReducer::Kind;
            return Reducer(CustomReducer{.name = std::move(name),
                                         .source = std::move(source),
                                         .kind = gathered ? Kind::gathered : Kind::mergeable,
                                         .result = parse_dtype(result),
                                         .parameters = parameters,
                                         .skip_nan = skip_nan});
          })
      .def_prop_ro("name", &Reducer::name)
      .def_prop_ro("mergeable", &Reducer::mergeable);
}

HeldInput input_of_array(nb::handle array, const std::optional<std::string>& cast) {
  const View view = view_of(array);
  return {cast ? view.cast(parse_dtype(*cast)) : view, nb::make_tuple(array)};
}

HeldInput input_of_formula(std::string_view formula, const std::vector<std::string>& names,
                           const nb::tuple& arrays) {
  std::vector<std::pair<std::string, View>> views;
  views.reserve(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) views.emplace_back(names[i], view_of(arrays[i]));
  return {Input::expression(formula, views), arrays};
}

template <Input (Input::*Method)(const View&) const>
HeldInput extend(const HeldInput& self, nb::handle array) {
  return {(self.input.*Method)(view_of(array)), nb::make_tuple(self.arrays, array)};
}

void bind_input(nb::module_& module) {
  nb::class_<HeldInput>(module, "Input")
      .def_static("of_array", input_of_array, "array"_a, "cast"_a.none())
      .def_static("of_formula", input_of_formula)
      .def("where", extend<&Input::where>)
      .def("weighted", extend<&Input::weighted>)
      .def_prop_ro("dtype", [](const HeldInput& self) { return to_dtype(self.input.dtype()); })
      .def_prop_ro("shape", [](const HeldInput& self) { return to_tuple(self.input.shape()); });
}

using AnyQ = std::variant<std::monostate, double, std::vector<double>>;

void make_reduction(Reduction* self, std::vector<Reducer> reducers, const Runtime& runtime,
                    const std::optional<std::vector<std::int64_t>>& axes,
                    std::optional<Groups> groups, bool keepdims, double ddof, AnyQ q,
                    std::int64_t min_count, decltype(Options::fill) fill,
                    std::vector<double> parameters, int threads) {
  Options options{.groups = std::move(groups),
                  .keepdims = keepdims,
                  .ddof = ddof,
                  .min_count = min_count,
                  .fill = fill,
                  .parameters = std::move(parameters),
                  .execution = {.threads = threads != 0 ? threads : default_threads()}};
  static_cast<AnyQ&>(options.q) = std::move(q);
  if (axes) options.axes = Dims(*axes);
  new (self) Reduction(std::move(reducers), std::move(options), runtime);
}

nb::list result_types(const Reduction& self, const HeldInput& like) {
  nb::list types;
  for (const ResultType& type : self.result_types(like.input)) {
    types.append(nb::make_tuple(to_tuple(type.shape), to_dtype(type.dtype)));
  }
  return types;
}

void prepare(const Reduction& self, const HeldInput& like) {
  without_gil([&] {
    engine::Call(self.reducers(), self.options(), self.runtime(), like.input).prepare_any_layout();
  });
}

void run(const Reduction& self, const HeldInput& held, const std::vector<nb::object>& results) {
  std::vector<Output> outputs;
  outputs.reserve(results.size());
  for (const nb::object& result : results) outputs.push_back(output_of(result));
  without_gil([&] { self.run(held.input, outputs); });
}

nb::object partial(const Reduction& self, const HeldInput& piece, std::int64_t first_index) {
  return to_ndarray(without_gil([&] { return self.partial(piece.input, first_index); }));
}

nb::object merge(const Reduction& self, const HeldInput& like,
                 const std::vector<nb::object>& states) {
  std::vector<View> views;
  views.reserve(states.size());
  for (const nb::object& state : states) views.push_back(view_of(state));
  return to_ndarray(without_gil([&] { return self.merge(like.input, views); }));
}

nb::list finish(const Reduction& self, const HeldInput& like, nb::handle states) {
  const View view = view_of(states);
  nb::list results;
  for (const Array& result : without_gil([&] { return self.finish(like.input, view); })) {
    results.append(to_ndarray(result));
  }
  return results;
}

}  // namespace

void bind_reductions(nb::module_& module) {
  bind_groups(module);
  bind_reducer(module);
  bind_input(module);
  nb::class_<Reduction>(module, "Reduction")
      .def("__init__", make_reduction, "reducers"_a, "runtime"_a, "axes"_a.none(),
           "groups"_a.none(), "keepdims"_a, "ddof"_a, "q"_a.none(), "min_count"_a,
           "fill"_a.none().noconvert(), "parameters"_a, "threads"_a)
      .def("result_types", result_types)
      .def("prepare", prepare)
      .def("run", run)
      .def("partial", partial)
      .def("merge", merge)
      .def("finish", finish);
}

}  // namespace kernkeep::inline v1::python
