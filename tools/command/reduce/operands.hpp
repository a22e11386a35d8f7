#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "command/npy/npy.hpp"
#include "command/reduce/reduce.hpp"
#include "command/reduce/subscript.hpp"
#include "kernkeep/groups.hpp"
#include "kernkeep/input.hpp"
#include "kernkeep/reduce.hpp"

namespace kernkeep::inline v1::command {

/// The files that a reduction reads. It owns their elements and borrows the arguments.
class Operands {
 public:
  /// Checks the command line, and reads nothing. Throws UsageError.
  explicit Operands(const ReduceArguments& arguments);

  /// These read the files, each once however often it is named. An Error names its file.
  Input input(const Options& options, std::span<const Reducer> reducers);
  std::optional<Groups> groups();

  /// `error`, from the library, under the name of the file that it is about.
  Error blame(const Error& error) const;

  std::int64_t bytes_read() const noexcept;

 private:
  View load(const std::string& path);
  View selection(const std::string& path, const View& whole, const Dims& shape) const;
  Dims axes_before_slicing(const Options& options, std::span<const Reducer> reducers,
                           std::size_t rank) const;
  View load_weights(const Dims& shape, const Options& options, std::span<const Reducer> reducers);

  const ReduceArguments& arguments_;
  std::vector<std::pair<std::string, std::string>> values_;  // Names in the expression, and paths.
  std::vector<Subscript> subscripts_;
  std::vector<DType> casts_;
  std::map<std::string, NpyArray> arrays_;
};

}  // namespace kernkeep::inline v1::command
