#pragma once

#include <optional>
#include <thread>
#include <vector>

#include "reduce/call/repeated_call.hpp"
#include "signature.hpp"

namespace kernkeep::inline v1::python {

/// A function's latest quick call. A loop over small arrays of one layout passes the very same
/// objects for all else, and then they need not be read again. The GIL guards it.
class LastCall {
 public:
  /// The result, or null unless these arguments differ from the latest only in the array's values.
  nb::object repeat(const RawArguments& given);
  /// Keeps `call`, which has just run on `given`, if it is the second of its kind in a row
  /// and can be repeated. No array is kept alive.
  void remember(const RawArguments& given, const engine::Call& call);

 private:
  const engine::Plan* latest_plan_ = nullptr;  // Only a hint: it may be gone.
  std::optional<engine::RepeatedCall> call_;
  std::thread::id thread_;
  /// The values but for the array. They are owned, so no other object can take their addresses.
  std::vector<nb::object> constants_;
  std::vector<nb::object> names_;
};

}  // namespace kernkeep::inline v1::python
