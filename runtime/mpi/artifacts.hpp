#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "collective.hpp"
#include "kernkeep/error.hpp"

namespace kernkeep::inline v1::mpi {

/// What one rank wants from a collective prepare, and how it reads and builds for others: kernels,
/// or entries of the Store. A *request* names one of them, and means the same on every rank.
class Artifacts {
 public:
  Artifacts() = default;
  Artifacts(const Artifacts&) = delete;
  Artifacts& operator=(const Artifacts&) = delete;
  virtual ~Artifacts() = default;

  virtual std::span<const std::string> requests() const noexcept = 0;
  /// Ranks with the same colour can stand in for each other.
  virtual int colour() const noexcept = 0;
  /// The rank of the team that builds miss number `miss` of `misses`. `volunteer` wants it itself.
  virtual int builder(std::size_t miss, std::size_t misses, int ranks,
                      int volunteer) const noexcept = 0;

  /// The bytes, if a cache has them.
  virtual std::optional<std::string> find(std::string_view request) const = 0;
  /// The bytes of each, from a cache or a compiler, or why there are none.
  virtual std::vector<std::variant<std::string, Error>> fetch(
      std::span<const std::string> share) const = 0;
  /// Takes the bytes for one of this rank's requests, once. They count as a hit if they were
  /// `received` from another rank.
  virtual void adopt(const std::string& request, std::string bytes, bool received) = 0;
};

/// Collective. Each rank adopts all that it requests, or some rank leaves a failure in `call`, for
/// the next `agree`.
void supply(Collective& call, Artifacts& artifacts);

}  // namespace kernkeep::inline v1::mpi
