#include "command/reduce/reduce.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <list>
#include <span>

#include "command/cli/failure.hpp"
#include "command/cli/file.hpp"
#include "command/cli/units.hpp"
#include "command/reduce/array_text.hpp"
#include "command/reduce/operands.hpp"
#include "command/reduce/reducers.hpp"
#include "os/quantity.hpp"
#include "reduce/array/geometry.hpp"

namespace kernkeep::inline v1::command {
namespace {

/// Where the time went, a line for each step.
class Timeline {
 public:
  /// Ends a step, which began when the one before it ended.
  void step(std::string_view name, std::string_view detail) {
    const Clock::time_point now = Clock::now();
    text_ += line(name, now - last_, detail);
    last_ = now;
  }

  std::string text() const { return text_ + line("total", last_ - start_, ""); }

 private:
  using Clock = std::chrono::steady_clock;

  static std::string line(std::string_view name, std::chrono::duration<double, std::milli> time,
                          std::string_view detail) {
    return fmt::format("{:<8}{:9.2f} ms{}{}\n", name, time.count(), detail.empty() ? "" : "  ",
                       detail);
  }

  Clock::time_point start_ = Clock::now();
  Clock::time_point last_ = start_;
  std::string text_;
};

void check_outputs(std::span<const std::string> paths, std::size_t results) {
  if (paths.size() > 1 && paths.size() != results) {
    throw UsageError(fmt::format("-o is given {} times for {}; give it once, or once for each",
                                 paths.size(), counted(results, "operation")));
  }
  for (const std::string& path : paths) {
    if (path.empty()) throw UsageError("-o: the file name is empty");
    if (path.ends_with(".npz")) {
      throw UsageError("-o writes .npy, not .npz; several results take one file, or an -o each");
    }
  }
}

void check_stackable(const Reduction& reduction, const Input& input) {
  const std::vector<ResultType> types = reduction.result_types(input);
  const auto described = [&](std::size_t i) {
    return fmt::format("{} gives {} of shape {}", reduction.reducers()[i].name(),
                       name_of(types[i].dtype), engine::to_string(types[i].shape));
  };
  for (std::size_t i = 1; i < types.size(); ++i) {
    if (types[i].dtype != types[0].dtype || types[i].shape != types[0].shape) {
      throw UsageError(fmt::format("{} but {}, so they cannot share a file; give an -o for each",
                                   described(0), described(i)));
    }
  }
}

/// Several results are stacked along a new first axis.
void write_npy(OutputFile& file, std::span<const Array> results) {
  const Array& first = results.front();
  Dims shape;
  if (results.size() > 1) shape.push_back(std::ssize(results));
  for (const std::int64_t length : first.shape()) shape.push_back(length);
  file.write(npy_preamble(first.dtype(), shape));
  for (const Array& result : results) {
    file.write({static_cast<const char*>(result.data()), result.size() * size_of(result.dtype())});
  }
  file.finish();
}

/// No file is replaced until all are written.
void save(std::span<const Array> results, std::span<const std::string> paths) {
  std::list<OutputFile> files;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    concerning(OutputFile::name(paths[i]), [&] {
      OutputFile& file = files.emplace_back(paths[i]);
      if (!file.destination().empty() &&
          std::ranges::count(files, file.destination(), &OutputFile::destination) > 1) {
        throw UsageError(fmt::format("-o names {} twice", shown(paths[i])));
      }
      write_npy(file, paths.size() == 1 ? results : results.subspan(i, 1));
    });
  }
  for (auto path = paths.begin(); OutputFile& file : files) {
    concerning(OutputFile::name(*path++), [&] { file.commit(); });
  }
}

void show(std::span<const Array> results, const ListedReducers& reducers, bool whole) {
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::string text = array_text(results[i], whole);
    const char gap = text.find('\n') + 1 == text.size() ? ' ' : '\n';
    print(results.size() == 1 ? text : fmt::format("{}:{}{}", reducers.label(i), gap, text));
  }
}

std::string kernel_summary(const Runtime& runtime) {
  const Statistics done = runtime.statistics();
  return fmt::format("{} compiled, {} from the cache, for {}", done.compiles, done.hits,
                     name_of(runtime.target()));
}

}  // namespace

void run_reduce(const ReduceArguments& arguments) {
  Timeline timeline;
  const Runtime& runtime = Runtime::global();
  Options options = parse_options(arguments);
  Operands operands(arguments);
  ListedReducers listed(arguments, options);
  const std::vector<Reducer>& reducers = listed.all();
  check_outputs(arguments.outputs, reducers.size());
  // What the library objects to before it has seen any data is the command line's fault.
  const auto check_usage = [&] { as_usage([&] { return Reduction(reducers, options, runtime); }); };
  check_usage();

  const Input input = operands.input(options, reducers);
  timeline.step("read", os::format_size(operands.bytes_read()));
  if (std::ranges::any_of(reducers, &Reducer::custom)) {
    listed.probe(input.dtype(), runtime.settings());
    timeline.step("probe", "");
    check_usage();
  }
  options.groups = operands.groups();
  if (options.groups) timeline.step("groups", counted(options.groups->size(), "group"));

  std::vector<Array> results;
  try {
    const Reduction reduction(reducers, options, runtime);
    if (arguments.outputs.size() == 1) check_stackable(reduction, input);
    reduction.prepare(input);
    timeline.step("kernels", kernel_summary(runtime));
    results = reduction.run(input);
    timeline.step("reduce", fmt::format("{} of shape {}", name_of(input.dtype()),
                                        engine::to_string(input.shape())));
  } catch (const Error& error) {
    throw operands.blame(error);
  }

  if (arguments.outputs.empty()) {
    show(results, listed, arguments.print_all);
  } else {
    save(results, arguments.outputs);
  }
  timeline.step(arguments.outputs.empty() ? "print" : "write", "");
  if (arguments.time) std::fputs(timeline.text().c_str(), stderr);
}

}  // namespace kernkeep::inline v1::command
