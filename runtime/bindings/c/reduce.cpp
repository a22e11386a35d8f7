// Groups and reductions.

#include "kernkeep/reduce.hpp"

#include <cstring>

#include "c/boundary.hpp"
#include "c/handles.hpp"
#include "c/views.hpp"
#include "cachekey/spelling.hpp"

struct kk_groups {  // NOLINT(readability-identifier-naming)
  kernkeep::Groups groups;
};

namespace kernkeep::inline v1::c {
namespace {

template <class T>
T load(const View& scalar) {
  T value;
  std::memcpy(&value, scalar.data(), sizeof value);
  return value;
}

Reducer::Scalar to_scalar(const kk_view* given, const char* argument) {
  const View view = to_view(given, argument);
  if (view.size() == 1 && view.casts().empty() && view.byte_order() == std::endian::native) {
    if (view.dtype() == DType::float64) return load<double>(view);
    if (view.dtype() == DType::int64) return load<std::int64_t>(view);
    if (view.dtype() == DType::uint64) return load<std::uint64_t>(view);
  }
  refuse(argument, "must be one float64, int64 or uint64, as it lies");
}

decltype(Execution::scheduler) to_scheduler(kk_scheduler scheduler, void* context) {
  using Task = std::function<void(std::size_t)>;
  return [=](std::size_t count, const Task& task) {
    const auto call = [](void* work, std::size_t i) { (*static_cast<const Task*>(work))(i); };
    scheduler(context, count, call, const_cast<Task*>(&task));
  };
}

std::vector<double> to_numbers(const double* numbers, std::size_t count, const char* argument) {
  const auto given = list(numbers, count, argument);
  return {given.begin(), given.end()};
}

Quantiles to_quantiles(const double* q, std::size_t count, const char* argument) {
  if (count != 0) return to_numbers(q, count, argument);
  return q ? Quantiles(*q) : Quantiles();
}

Reducer without_options(const kk_reducer& given) {
  if (given.operation) {
    if (given.source || given.result != 0 || given.parameters != 0 || given.gathered != 0 ||
        given.skip_nan != 0) {
      refuse("a reducer with an operation",
             "cannot have source, result, parameters, gathered or skip_nan");
    }
    return parse_op(given.operation);
  }
  using enum CustomReducer::Kind;
  return CustomReducer{
      .name = given.name,
      .source = required(given.source, "a reducer's source"),
      .kind = given.gathered != 0 ? gathered : mergeable,
      .result = given.result != 0 ? to_dtype(given.result, "a reducer's result") : DType::float64,
      .parameters = given.parameters,
      .skip_nan = given.skip_nan != 0};
}

Reducer to_reducer(const kk_reducer& given) {
  Reducer reducer = without_options(given);
  if (given.q || given.q_count != 0) {
    reducer = reducer.with_q(to_quantiles(given.q, given.q_count, "a reducer's q"));
  }
  if (given.ddof) reducer = reducer.with_ddof(*given.ddof);
  if (given.min_count) reducer = reducer.with_min_count(*given.min_count);
  if (given.fill) reducer = reducer.with_fill(to_scalar(given.fill, "a reducer's fill"));
  if (const double* values = given.parameter_values) {
    reducer = reducer.with_parameters({values, values + given.parameters});
  }
  if (given.initial) {
    reducer = reducer.with_initial(to_scalar(given.initial, "a reducer's initial"));
  }
  if (given.method) reducer = reducer.with_method(parse_quantile_method(given.method));
  if (given.dtype != 0) reducer = reducer.with_dtype(to_dtype(given.dtype, "a reducer's dtype"));
  return reducer;
}

/// The caller's names come first, so that a new built-in name changes no program.
Reducer find_reducer(std::string_view name, const kk_options& options) {
  for (const kk_reducer* own : list(options.reducers, options.reducer_count, "options.reducers")) {
    const kk_reducer& given = read(own, "a reducer");
    if (name == required(given.name, "a reducer's name")) return to_reducer(given);
  }
  return parse_op(name);
}

std::vector<Reducer> to_reducers(std::string_view names, const kk_options& options) {
  std::vector<Reducer> reducers;
  for (std::size_t start = 0; start <= names.size();) {
    const std::size_t end = std::min(names.find(',', start), names.size());
    reducers.push_back(find_reducer(trim(names.substr(start, end - start)), options));
    start = end + 1;
  }
  if (options.center != 0 && !options.window) refuse("center", "needs a window");
  if (options.window) {
    const Windows windows =
        options.center != 0 ? Windows::centered(*options.window) : Windows(*options.window);
    for (Reducer& reducer : reducers) reducer = reducer.with_windows(windows);
  }
  return reducers;
}

Options to_options(const kk_options& given) {
  Options options;
  if (given.axes || given.axis_count != 0) {
    options.axes = list(given.axes, given.axis_count, "options.axes");
  }
  if (given.groups) options.groups = given.groups->groups;
  options.keepdims = given.keepdims != 0;
  options.ddof = given.ddof;
  options.q = to_quantiles(given.q, given.q_count, "options.q");
  options.min_count = given.min_count;
  if (given.fill) options.fill = to_scalar(given.fill, "options.fill");
  options.origin = given.origin;
  options.parameters = to_numbers(given.parameters, given.parameter_count, "options.parameters");
  options.execution.threads = given.threads;
  if (given.scheduler) {
    options.execution.scheduler = to_scheduler(given.scheduler, given.scheduler_context);
  }
  return options;
}

}  // namespace

Reduction to_reduction(const kk_runtime* runtime, const char* operations,
                       const kk_options* options) {
  const kk_options given = options ? read(options, "options") : kk_options{};
  return {to_reducers(required(operations, "operations"), given), to_options(given),
          runtime_of(runtime)};
}

}  // namespace kernkeep::inline v1::c

using namespace kernkeep;
using namespace kernkeep::c;

kk_status kk_groups_from_offsets(const kk_view* offsets, const kk_view* indices, int origin,
                                 kk_groups** groups, kk_error** error) {
  return create(groups, error, [&] {
    const View bounds = to_view(offsets, "offsets");
    return indices ? Groups(bounds, to_view(indices, "indices"), origin) : Groups(bounds, origin);
  });
}

kk_status kk_groups_from_starts(const kk_view* indices, const kk_view* starts,
                                const kk_view* counts, int origin, kk_groups** groups,
                                kk_error** error) {
  return create(groups, error, [&] {
    return Groups::from_starts(to_view(indices, "indices"), to_view(starts, "starts"),
                               to_view(counts, "counts"), origin);
  });
}

kk_status kk_groups_from_labels(const kk_view* labels, int64_t count, int origin,
                                kk_groups** groups, kk_error** error) {
  return create(groups, error, [&] {
    return Groups::from_labels(to_view(labels, "labels"),
                               count < 0 ? std::nullopt : std::optional(count), origin);
  });
}

kk_status kk_groups_weighted(const kk_groups* lists, const kk_view* weights, kk_groups** groups,
                             kk_error** error) {
  return create(groups, error, [&] {
    return required(lists, "lists")->groups.weighted(to_view(weights, "weights"));
  });
}

int64_t kk_groups_size(const kk_groups* groups) { return groups ? groups->groups.size() : 0; }

void kk_groups_free(kk_groups* groups) { delete groups; }

kk_status kk_reduce(const kk_runtime* runtime, const char* operation, const kk_input* input,
                    const kk_options* options, const kk_view* output, kk_error** error) {
  return guard(error, [&] {
    const Output outputs[] = {to_output(output)};
    to_reduction(runtime, operation, options).run(to_input(input), outputs);
  });
}

kk_status kk_reduction_create(const kk_runtime* runtime, const char* operations,
                              const kk_options* options, kk_reduction** reduction,
                              kk_error** error) {
  return create(reduction, error, [&] { return to_reduction(runtime, operations, options); });
}

kk_status kk_reduction_prepare(const kk_reduction* reduction, const kk_input* like,
                               int every_layout, kk_error** error) {
  return guard(error, [&] {
    const Cover cover = every_layout != 0 ? Cover::every_layout : Cover::this_layout;
    reduction_of(reduction).prepare(to_input(like), cover);
  });
}

kk_status kk_reduction_result_type(const kk_reduction* reduction, const kk_input* like,
                                   size_t index, kk_dtype* dtype, int* rank,
                                   int64_t shape[KK_MAX_RANK], kk_error** error) {
  return guard(error, [&] {
    tell_type(reduction_of(reduction).result_types(to_input(like)), index, dtype, rank, shape);
  });
}

kk_status kk_reduction_run(const kk_reduction* reduction, const kk_input* input,
                           const kk_view* const* outputs, size_t output_count, kk_error** error) {
  return guard(error, [&] {
    std::vector<Output> places;
    for (const kk_view* output : list(outputs, output_count, "outputs")) {
      places.push_back(to_output(output));
    }
    reduction_of(reduction).run(to_input(input), places);
  });
}

void kk_reduction_free(kk_reduction* reduction) { delete reduction; }
