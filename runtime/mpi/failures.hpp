#pragma once

#include <compare>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "kernkeep/error.hpp"

namespace kernkeep::inline v1::mpi {

/// What went wrong on a run of ranks. Equal failures are held once, so that ten thousand ranks with
/// the same trouble make a short report.
class Failures {
 public:
  /// Once the report holds this much text, a new failure keeps only the start of its summary.
  static constexpr std::size_t most_detail = std::size_t{1} << 20;
  static constexpr std::size_t brief_summary = 200;

  /// Ranks must be added and appended in rising order.
  void add(int rank, std::string_view host, const Error& error);
  void append(std::string_view encoded);
  std::string encode() const;

  /// With the code of the lowest failing rank. There must be one.
  Error as_error(int ranks) const;
  /// The same, where each rank's "failure" is what it was asked to do.
  Error as_disagreement() const;

 private:
  struct Failure {
    ErrorCode code = ErrorCode::internal;
    std::string summary;
    std::vector<std::string> causes;

    auto operator<=>(const Failure&) const = default;
  };
  /// Consecutive ranks on one host.
  struct Run {
    int first = 0;
    int last = 0;
    std::string host;
  };
  using Places = std::map<Failure, std::vector<Run>>;

  void add(Failure failure, std::vector<Run> runs);
  std::vector<const Places::value_type*> in_rank_order() const;
  std::vector<std::string> lines() const;
  static std::string describe(const std::vector<Run>& runs);

  Places places_;
  std::size_t text_size_ = 0;
};

}  // namespace kernkeep::inline v1::mpi
