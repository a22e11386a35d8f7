// A call of `reduce` that is read but not run: what Dask asks about a reduction, and its steps.

#include "pieces.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "arrays.hpp"
#include "gil.hpp"
#include "module.hpp"
#include "reduce/call/call.hpp"
#include "reduce/ops/weights.hpp"
#include "reduce/partial/states.hpp"
#include "request.hpp"

namespace kernkeep::inline v1::python {
namespace {

using Lengths = std::vector<std::int64_t>;

/// The arguments refer to the values of `keywords`.
Arguments match_keywords(const nb::dict& keywords) {
  static const Signature* const signature = new Signature(nullptr);
  std::vector<PyObject*> values;
  for (const auto item : keywords) values.push_back(item.second.ptr());
  return signature->match(values.data(), 0, nb::tuple(keywords.keys()).ptr());
}

Operands in_memory(const Arguments& arguments) {
  Operands operands(arguments);
  if (!operands.lazy) return operands;
  throw Error(ErrorCode::unsupported_type, "a piece must be in memory, and not a Dask array");
}

class Piece {
 public:
  explicit Piece(nb::kwargs keywords)
      : keywords_(std::move(keywords)),
        arguments_(match_keywords(keywords_)),
        operands_(in_memory(arguments_)),
        request_(nullptr, arguments_, operands_),
        reduction_({request_.reducers().begin(), request_.reducers().end()}, request_.options(),
                   request_.runtime()) {}

  nb::tuple axes() const {
    return to_tuple(
        engine::reduced_axes(request_.reducers(), request_.options(), input().shape().size()));
  }

  bool mergeable() const { return engine::works_in_pieces(request_.call()); }

  bool needs_positions() const {
    return std::ranges::any_of(request_.reducers(), [](const Reducer& reducer) {
      return engine::info_of(reducer).needs_positions;
    });
  }

  nb::tuple align_weights(const Lengths& values, const Lengths& weights) const {
    const auto along =
        engine::align_weights(values, weights, request_.options(), request_.reducers());
    return nb::make_tuple(along ? nb::object(to_tuple(*along)) : nb::none(), "");
  }

  nb::list result_types() const {
    nb::list types;
    for (const ResultType& type : request_.result_types()) {
      types.append(nb::make_tuple(to_tuple(type.shape), to_dtype(type.dtype)));
    }
    return types;
  }

  void prepare() const {
    const WithoutGil released;
    reduction_.prepare(input());
  }

  nb::object run() const { return request_.run(); }

  nb::list run_piece(std::int64_t first_index, std::int64_t start, std::int64_t stop,
                     nb::handle earlier) const {
    const std::optional<View> states =
        earlier.is_none() ? std::nullopt : std::optional(view_of(earlier));
    const engine::PieceOfLines piece{first_index, start, stop, states ? &*states : nullptr};
    const engine::Call call = request_.call();
    const std::vector<Array> arrays = without_gil([&] { return call.run(piece); });
    nb::list results;
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      Dims shape = arrays[i].shape();
      request_.unfold_q(i, shape);
      results.append(to_ndarray(arrays[i]).attr("reshape")(to_tuple(shape)));
    }
    return results;
  }

  nb::object partial(std::int64_t first_index) const {
    return to_ndarray(without_gil([&] { return reduction_.partial(input(), first_index); }));
  }

  nb::object partial_at(const Placement* placement) const {
    if (!placement) {
      engine::check_without_placement(request_.reducers());
      return partial(0);
    }
    return to_ndarray(without_gil([&] { return reduction_.partial(input(), *placement); }));
  }

  nb::object merge(const std::vector<nb::object>& states) const {
    std::vector<View> views;
    views.reserve(states.size());
    for (const nb::object& state : states) views.push_back(view_of(state));
    return to_ndarray(without_gil([&] { return reduction_.merge(input(), views); }));
  }

  /// `places` has, for each of `states`, the number of each of its groups among all `count`.
  nb::object merge_groups(const std::vector<nb::object>& states, const std::vector<Lengths>& places,
                          std::int64_t count) const {
    std::vector<engine::StatePatch> patches;
    patches.reserve(states.size());
    for (std::size_t i = 0; i < states.size(); ++i)
      patches.push_back({view_of(states[i]), {}, places.at(i)});
    Dims shape = engine::StateTag::shape_of(patches.at(0).states);
    shape[engine::reduced_axes(request_.reducers(), request_.options(),
                               input().shape().size())[0]] = count;
    return to_ndarray(
        without_gil([&] { return engine::merge_patches(reduction_, input(), patches, shape); }));
  }

  nb::list finish(nb::handle states) const {
    const View view = view_of(states);
    nb::list results;
    for (const Array& result : without_gil([&] { return reduction_.finish(input(), view); })) {
      results.append(to_ndarray(result));
    }
    return results;
  }

  const Reduction& reduction() const { return reduction_; }
  const Input& input() const { return request_.input(); }

 private:
  nb::dict keywords_;
  Arguments arguments_;
  Operands operands_;
  Request request_;
  Reduction reduction_;
};

}  // namespace

const Reduction& reduction_of_piece(nb::handle piece) {
  return nb::cast<const Piece&>(piece).reduction();
}

const Input& input_of_piece(nb::handle piece) { return nb::cast<const Piece&>(piece).input(); }

void bind_pieces(nb::module_& module) {
  nb::class_<Placement>(module, "Placement")
      .def("__init__", [](Placement* self, const Lengths& offsets, const Lengths& shape) {
        new (self) Placement{offsets, shape};
      });
  nb::class_<Piece>(module, "Piece")
      .def(nb::init<nb::kwargs>())
      .def_prop_ro("axes", &Piece::axes)
      .def_prop_ro("mergeable", &Piece::mergeable)
      .def_prop_ro("needs_positions", &Piece::needs_positions)
      .def("align_weights", &Piece::align_weights)
      .def("result_types", &Piece::result_types)
      .def("prepare", &Piece::prepare)
      .def("run", &Piece::run)
      .def("run_piece", &Piece::run_piece, nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("partial", &Piece::partial)
      .def("partial_at", &Piece::partial_at, nb::arg().none())
      .def("merge", &Piece::merge)
      .def("merge_groups", &Piece::merge_groups)
      .def("finish", &Piece::finish);
}

}  // namespace kernkeep::inline v1::python
