#include "collective.hpp"

#include <fmt/core.h>

#include <functional>

#include "failures.hpp"

namespace kernkeep::inline v1::mpi {
namespace {

Error as_error(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorCode::internal, "out of memory"};
  } catch (const std::exception& exception) {
    return {ErrorCode::internal, exception.what()};
  } catch (...) {
    return {ErrorCode::internal, "an exception of unknown type"};
  }
}

}  // namespace

bool Collective::agree(std::string_view subject, bool flag) {
  // The largest of the digests and of their complements give the least too.
  const auto digest = static_cast<std::int64_t>(std::hash<std::string_view>()(subject));
  std::array<std::int64_t, 4> votes{failure_ ? 1 : 0, flag ? 1 : 0, digest, ~digest};
  ranks_.take_largest(votes);
  const auto [failed, flagged, largest, complement_of_least] = votes;

  if (failed != 0) throw_everywhere(failure_, false);
  if (largest != ~complement_of_least) {
    attempt([&] { throw Error(ErrorCode::invalid_argument, std::string(subject)); });
    throw_everywhere(failure_, true);
  }
  return flagged != 0;
}

void Collective::throw_everywhere(const std::exception_ptr& own, bool disagreement) const {
  Collective report(ranks_);  // Reporting takes memory, so it can fail too.
  Failures failures;
  report.attempt([&] {
    if (own) failures.add(rank(), ranks_.host_name(), as_error(own));
  });
  report.gather(
      ranks_, [&](int, std::string_view message) { failures.append(message); },
      [&] { return failures.encode(); });

  std::string all;
  report.attempt([&] {
    if (tree_.is_root()) all = failures.encode();
  });
  report.broadcast(all);
  std::optional<Error> error;
  report.attempt([&] {
    failures = {};
    failures.append(all);
    error = disagreement ? failures.as_disagreement() : failures.as_error(tree_.size);
  });

  std::array<std::int64_t, 2> last{own ? rank() : -1, report.failure_ ? rank() : -1};
  ranks_.take_largest(last);
  if (last[1] < 0) throw Error(*error);
  throw Error(ErrorCode::internal,
              fmt::format("rank {} failed, and rank {} ran out of memory while the causes were "
                          "being collected",
                          last[0], last[1]));
}

}  // namespace kernkeep::inline v1::mpi
