#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

#include "ranks.hpp"

namespace kernkeep::inline v1::mpi {

/// One collective call, as one rank sees it.
///
/// No rank hangs, because a rank that fails does not leave. All that can throw runs in `attempt`.
/// After a failure a rank skips such work, but still sends and receives each message, as word that
/// there is nothing; those who get that word do the same. `agree` then throws on every rank.
class Collective {
 public:
  explicit Collective(Ranks ranks) : ranks_(ranks), tree_(ranks.tree()) {}

  Ranks ranks() const noexcept { return ranks_; }
  int rank() const noexcept { return tree_.rank; }

  /// Runs `work` unless the call is known to have failed, and keeps what it throws.
  void attempt(const auto& work) noexcept {
    if (stopped_) return;
    try {
      work();
    } catch (...) {
      failure_ = std::current_exception();
      stopped_ = true;
    }
  }

  /// Towards rank 0 of `team`: `take(branch, message)` for each child in rank order, and then
  /// `give()` for the message to the parent. Both are attempts.
  void gather(Ranks team, const auto& take, const auto& give) {
    const Tree tree = team.tree();
    for (int branch = 0; branch < tree.children(); ++branch) {
      hear(team, tree.child(branch), [&](std::string& message) { take(branch, message); });
    }
    if (!tree.is_root()) tell(team, tree.parent(), give);
  }

  /// The other way: `take(message)` from the parent, and then `give(branch)` for each child.
  void scatter(Ranks team, const auto& take, const auto& give) {
    const Tree tree = team.tree();
    if (!tree.is_root()) hear(team, tree.parent(), take);
    for (int branch = tree.children() - 1; branch >= 0; --branch) {  // The deepest first.
      tell(team, tree.child(branch), [&] { return give(branch); });
    }
  }

  /// Gives every rank the `message` of rank 0.
  void broadcast(std::string& message) {
    scatter(
        ranks_, [&](std::string& received) { message.swap(received); },
        [&](int) { return std::string_view(message); });
  }

  /// Throws the same Error on every rank if any has failed, or if `subject`, which says what is
  /// being done, is not the same on all. Otherwise returns whether any rank set `flag`.
  /// The vote carries a digest of `subject`, so ranks that make different calls get an error that
  /// shows each one, and not a hang.
  bool agree(std::string_view subject = {}, bool flag = false);

 private:
  void tell(Ranks team, int to, const auto& give) {
    decltype(give()) message;
    attempt([&] { message = give(); });
    team.send(to, stopped_ ? std::nullopt : std::optional<std::string_view>(message));
  }

  void hear(Ranks team, int from, const auto& take) {
    std::string message;
    using enum Ranks::Receipt;
    const Ranks::Receipt receipt = team.receive(from, message);
    if (receipt == withheld) stopped_ = true;
    attempt([&] {
      if (receipt == no_memory) throw std::bad_alloc();
      take(message);
    });
  }

  /// Collective. `own` is what this rank has to report, if anything.
  [[noreturn]] void throw_everywhere(const std::exception_ptr& own, bool disagreement) const;

  Ranks ranks_;
  Tree tree_;
  std::exception_ptr failure_;
  bool stopped_ = false;
};

}  // namespace kernkeep::inline v1::mpi
