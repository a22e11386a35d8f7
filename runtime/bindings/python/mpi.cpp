// The collective calls that kernkeep/mpi.py is made of.

#include <fmt/core.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "bytes.hpp"
#include "mpi/calls.hpp"
#include "mpi4py.hpp"

namespace kernkeep::inline v1::python {
namespace {

/// The code that `set_exception` turns back into the nearest type.
ErrorCode code_of(nb::handle exception) {
  const auto is = [&](nb::handle type) { return nb::isinstance(exception, type); };
  const auto ours = [](const char* name) { return imported("kernkeep._errors", name); };
  if (is(ours("AxisError"))) return ErrorCode::invalid_axis;
  if (is(ours("CompileError"))) return ErrorCode::compile_failed;
  if (is(ours("NotCachedError"))) return ErrorCode::not_cached;
  if (is(PyExc_ValueError) || is(PyExc_OverflowError)) return ErrorCode::invalid_argument;
  if (is(PyExc_TypeError)) return ErrorCode::unsupported_type;
  return is(PyExc_OSError) ? ErrorCode::io : ErrorCode::internal;
}

Error as_error(nb::handle exception) {
  const nb::bytes message(nb::str(exception).attr("encode")("utf-8", "backslashreplace"));
  return {code_of(exception), fmt::format("{}: {}", nb::inst_name(exception).c_str(),
                                          std::string_view(nb::cast<Bytes>(message)))};
}

std::string run_producer(nb::handle produce) {
  const WithGil held;
  try {
    return std::string(nb::cast<Bytes>(produce()));
  } catch (const nb::python_error& raised) {
    throw as_error(raised.value());
  }
}

class Communicator {
 public:
  explicit Communicator(nb::object duplicate) : ranks_(adopt_communicator(std::move(duplicate))) {}
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator() { ranks_.release(); }

  void together(nb::handle failure) const {
    const WithoutGil released;
    mpi::together(ranks_, [&] {
      const WithGil held;
      if (!failure.is_none()) throw as_error(failure);
    });
  }

  void prepare(nb::handle piece) const {
    const Reduction reduction = set_up(piece);
    const Input& input = input_of(piece);
    const WithoutGil released;
    mpi::prepare(ranks_, reduction, input, Cover::this_layout);
  }

  Addresses compile(const Runtime& runtime, const Recipe& recipe, const Words& entries) const {
    return addresses_in(mpi::prepare(ranks_, runtime, {&recipe, 1}).front(), entries);
  }

  nb::bytes get_or_create(const Runtime& runtime, Bytes name_space, Bytes identity,
                          nb::handle produce) const {
    const std::vector<std::string> payloads = without_gil([&] {
      return mpi::get_or_create(ranks_, [&](std::optional<mpi::StoredEntries>& entries) {
        entries.emplace(runtime, name_space, std::vector<std::string_view>{identity},
                        [&](std::size_t) { return run_producer(produce); });
      });
    });
    return nb::bytes(payloads.front().data(), payloads.front().size());
  }

  nb::list reduce(nb::handle piece, const Placement* placement) const {
    const Reduction reduction = set_up(piece);
    const Input& input = input_of(piece);
    nb::list results;
    for (const Array& result :
         without_gil([&] { return mpi::reduce(ranks_, reduction, input, placement); })) {
      results.append(to_ndarray(result));
    }
    return results;
  }

 private:
  /// If the options are wrong on this rank alone, the others get the same error.
  Reduction set_up(nb::handle piece) const {
    std::optional<Reduction> reduction;
    const WithoutGil released;
    mpi::set_up(ranks_, [&] {
      const WithGil held;
      reduction = reduction_of(piece);
    });
    return reduction.value();
  }

  mpi::Ranks ranks_;
};

}  // namespace

void bind_mpi(nb::module_& module) {
  nb::class_<Communicator>(module, "Communicator")
      .def(nb::init<nb::object>())
      .def("together", &Communicator::together, nb::arg().none())
      .def("prepare", &Communicator::prepare)
      .def("compile", &Communicator::compile, releasing_gil)
      .def("get_or_create", &Communicator::get_or_create)
      .def("reduce", &Communicator::reduce, nb::arg(), nb::arg().none());
}

}  // namespace kernkeep::inline v1::python
