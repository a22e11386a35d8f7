#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "kernkeep/reduce.hpp"

namespace kernkeep::inline v1::engine {

/// What a call asks for. It refers to all of these.
struct Request {
  std::span<const Reducer> reducers;
  const Options& options;
  const Runtime& runtime;
  const Input& input;
  /// Of the right types and shapes; or none, for results in C order.
  std::span<const Output> outputs{};
};

/// All of a Request that its plan depends on, and no address, as words that are quick to compare.
class Description {
 public:
  explicit Description(const Request& request);
  Description(const Description&) = delete;
  Description& operator=(const Description&) = delete;

  std::span<const std::uint64_t> words() const { return {words_, size_}; }
  /// The first of them, on which the Signature depends.
  std::span<const std::uint64_t> signature() const { return {words_, signature_size_}; }

 private:
  std::array<std::uint64_t, 96> few_;
  std::vector<std::uint64_t> many_;
  const std::uint64_t* words_;
  std::size_t size_;
  std::size_t signature_size_;
};

}  // namespace kernkeep::inline v1::engine
