// The C++ objects behind the package's Groups, Windows, Reducer and Expression.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "arrays.hpp"
#include "gil.hpp"
#include "kernkeep/reduce.hpp"
#include "module.hpp"
#include "reduce/lists/group_plan.hpp"

namespace kernkeep::inline v1::python {
namespace {

using namespace nb::literals;

nb::object to_indices(const std::vector<std::int64_t>& values) {
  nb::object array = new_array(DType::int64, {std::ssize(values)});
  std::ranges::copy(values, static_cast<std::int64_t*>(data_of(array)));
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

/// The weights of the entries, in the order of `list_members`; or None.
nb::object list_weights(const Groups& groups) {
  const std::optional<DType> type = groups.plan().weight_type();
  if (!type) return nb::none();
  const engine::ListPlan& lists = groups.plan().lists();
  std::int64_t entries = 0;
  for (std::int64_t group = 0; group < lists.size(); ++group) entries += lists.members(group).size;
  nb::object array = new_array(*type, {entries});
  const auto* const weights = static_cast<const char*>(lists.weights().view().data());
  const std::size_t size = size_of(*type);
  auto* next = static_cast<char*>(data_of(array));
  for (std::int64_t group = 0; group < lists.size(); ++group) {
    const engine::Members members = lists.members(group);
    next = std::copy_n(weights + members.first * size, members.size * size, next);
  }
  return array;
}

/// The labels, with -1 for none; or None.
nb::object list_labels(const Groups& groups) {
  const engine::Labels* const labels = groups.plan().labels();
  if (!labels) return nb::none();
  const View stored = labels->view();
  nb::object array = new_array(stored.dtype(), stored.shape());
  std::memcpy(data_of(array), stored.data(), stored.size() * size_of(stored.dtype()));
  return array;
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
      .def("weighted",
           [](const Groups& self, nb::handle weights) {
             return make_groups([&](const View& view) { return self.weighted(view); }, weights);
           })
      .def_prop_ro("label_shape",
                   [](const Groups& self) {
                     const engine::Labels* const labels = self.plan().labels();
                     return to_tuple(labels ? labels->shape() : Dims{});
                   })
      .def_prop_ro("has_weights",
                   [](const Groups& self) { return self.plan().weight_type().has_value(); })
      .def_prop_ro("size", &Groups::size)
      .def_prop_ro("extent", &Groups::extent)
      .def("members",
           [](const Groups& self, std::int64_t group) { return to_indices(self.members(group)); })
      .def("list_members", list_members)
      .def("list_weights", list_weights)
      .def("list_labels", list_labels);
}

void bind_windows(nb::module_& module) {
  nb::class_<Windows>(module, "Windows")
      .def(nb::init<>())
      .def(nb::init<std::int64_t>())
      .def_static("centered", &Windows::centered)
      .def_prop_ro("before", &Windows::before)
      .def_prop_ro("after", &Windows::after);
}

void bind_reducer(nb::module_& module) {
  nb::class_<Reducer>(module, "Reducer")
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
      .def_prop_ro("name", &Reducer::name);
}

}  // namespace

Input parse_expression(const nb::str& formula, const nb::dict& arrays) {
  std::vector<std::pair<std::string, View>> views;
  views.reserve(arrays.size());
  for (const auto [name, array] : arrays) views.emplace_back(text_of(name), view_of(array));
  return Input::expression(text_of(formula), views);
}

void bind_classes(nb::module_& module) {
  bind_groups(module);
  bind_windows(module);
  bind_reducer(module);
  module.def("check_expression", [](const nb::str& formula, const nb::dict& arrays) {
    const Input input = parse_expression(formula, arrays);
    return nb::make_tuple(to_dtype(input.dtype()), to_tuple(input.shape()));
  });
}

}  // namespace kernkeep::inline v1::python
