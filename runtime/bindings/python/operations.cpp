// The engine's table of operations, for the parts of the package that are written in Python.

#include <nanobind/stl/string_view.h>

#include "reduce/ops/operations.hpp"

#include "conversions.hpp"
#include "module.hpp"

namespace kernkeep::inline v1::python {
namespace {

using engine::OpInfo;
using engine::Yields;

const char* word_for(Yields yields) {
  switch (yields) {
    case Yields::total:
      return "total";
    case Yields::real:
      return "real";
    case Yields::same:
      return "same";
    case Yields::difference:
      return "difference";
    case Yields::index:
      return "index";
    case Yields::truth:
      return "truth";
  }
  return "";
}

nb::dict describe(nb::handle op) {
  const Reducer reducer = read_reducer(op);
  const OpInfo& info = engine::info_of(reducer);
  const bool built_in = reducer.op().has_value();
  nb::dict row;
  row["name"] = reducer.name();
  row["plain"] = built_in ? name_of(info.plain) : reducer.name();
  row["summary"] = info.summary;
  row["yields"] = built_in ? word_for(info.yields) : "custom";
  row["has_identity"] = info.of_nothing == engine::OfNothing::identity;
  row["skips_nan"] = engine::skips_nan(reducer);
  row["takes_weights"] = info.takes_weights;
  row["takes_ddof"] = info.takes_ddof;
  row["takes_q"] = engine::takes_q(reducer);
  row["exact"] = info.exact;
  row["needs_positions"] = info.needs_positions;
  return row;
}

}  // namespace

void bind_operations(nb::module_& module) { module.def("describe", describe, nb::arg().none()); }

}  // namespace kernkeep::inline v1::python
