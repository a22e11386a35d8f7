#include "prepare.hpp"

#include <fmt/core.h>

#include <bitset>
#include <map>
#include <utility>

#include "message.hpp"
#include "resolve/relay.hpp"

namespace kernkeep::inline v1::mpi {
namespace {

/// Ranks with the same colour can stand in for each other.
int colour_of(const Runtime& runtime) noexcept {
  const Settings& settings = runtime.settings();
  return 4 * static_cast<int>(runtime.target()) + (settings.debug ? 2 : 0) +
         (settings.no_compile ? 1 : 0);
}

Error followed_by(const Error& first, const Error& next) {
  std::vector<std::string> causes = first.causes();
  causes.push_back(std::string("and ") + next.what());
  return {first.code(), first.summary(), std::move(causes)};
}

/// One rank's part in supplying its team: the ranks of one colour that lack kernels. The team's
/// rank 0 leads. A rank talks only to its neighbours in the tree, and holds only the kernels that
/// its own subtree wants or builds.
class Supply {
 public:
  /// Takes over `team`.
  Supply(Collective& call, MPI_Comm team, const Runtime& runtime)
      : call_(call), team_(team), tree_(tree_of(team)), runtime_(runtime), relay_(runtime) {}
  Supply(const Supply&) = delete;
  Supply& operator=(const Supply&) = delete;
  ~Supply() { release(team_); }

  void run(std::span<const std::string> requests) {
    collect_wishes(requests);
    if (tree_.is_root()) call_.attempt([&] { read_and_deal(); });
    hand_out_misses();
    call_.attempt([&] { build_own_share(); });
    collect_builds();
    hand_out_objects();
    call_.attempt([&] { load(requests); });
  }

 private:
  struct Item {
    /// The lowest rank of the whole communicator that wants it.
    int asker = 0;
    /// The children whose subtrees want it.
    std::bitset<32> branches{};
    /// For a miss, the rank of the team that builds it.
    std::optional<int> builder{};
    std::string object{};
    /// Whether this rank read or built it, and so has counted it.
    bool fetched_here = false;
    /// Whether this rank or its subtree wants it, and does not merely build it.
    bool wanted = false;
  };

  Item& item_for(std::string_view request, int asker) {
    return items_.try_emplace(std::string(request), Item{.asker = asker}).first->second;
  }

  /// A message with what `write(message, request, item)` adds for each item. Neighbours walk the
  /// items in the same order, so an object needs no label.
  std::string compose(const auto& write) const {
    std::string message;
    for (const auto& [request, item] : items_) write(message, request, item);
    return message;
  }

  bool is_built_in(const Item& item, int branch) const noexcept {
    return item.builder && tree_.branch_to(*item.builder) == branch;
  }

  void collect_wishes(std::span<const std::string> requests) {
    call_.attempt([&] {
      for (const std::string& request : requests) item_for(request, call_.rank()).wanted = true;
    });
    const auto take = [&](int branch, std::string_view message) {
      for (MessageReader reader(message); reader.more();) {
        const std::string_view request = reader.text();
        Item& item = item_for(request, reader.number<int>());
        item.wanted = true;
        item.branches.set(branch);
      }
    };
    call_.gather(team_, take, [&] {
      return compose([](std::string& out, const std::string& request, const Item& item) {
        put(out, request, item.asker);
      });
    });
  }

  void read_and_deal() {
    std::vector<Item*> misses;
    for (auto& [request, item] : items_) {
      if (auto object = relay_.find(request)) {
        item.object = std::move(*object);
        item.fetched_here = true;
      } else {
        misses.push_back(&item);
      }
    }
    // Builders are evenly spaced, to fall on different nodes. Where no one may compile, the
    // farthest rank looks again, in case the fault was only the leader's.
    for (std::size_t i = 0; i < misses.size(); ++i) {
      const auto spaced = static_cast<int>(i * tree_.size / misses.size());
      misses[i]->builder = runtime_.settings().no_compile ? tree_.size - 1 : spaced;
    }
  }

  void hand_out_misses() {
    const auto take = [&](std::string_view message) {
      for (MessageReader reader(message); reader.more();) {
        const std::string_view request = reader.text();
        const int asker = reader.number<int>();
        Item& item = item_for(request, asker);
        item.asker = asker;
        item.builder = reader.number<int>();
      }
    };
    call_.scatter(team_, take, [&](int branch) {
      return compose([&](std::string& out, const std::string& request, const Item& item) {
        if (is_built_in(item, branch)) put(out, request, item.asker, *item.builder);
      });
    });
  }

  void build_own_share() {
    std::vector<std::string> share;
    for (const auto& [request, item] : items_) {
      if (item.builder == tree_.rank) share.push_back(request);
    }
    if (share.empty()) return;

    auto deliveries = relay_.fetch(share);
    std::optional<Error> failure;
    for (std::size_t i = 0; i < share.size(); ++i) {
      Item& item = items_.at(share[i]);
      item.fetched_here = true;
      if (const auto* const error = std::get_if<Error>(&deliveries[i])) {
        const Error own = on_behalf_of(item.asker, *error);
        failure = failure ? followed_by(*failure, own) : own;
      } else {
        item.object = std::get<std::string>(std::move(deliveries[i]));
      }
    }
    if (failure) throw Error(*failure);
  }

  Error on_behalf_of(int asker, const Error& error) const {
    if (asker == call_.rank()) return error;
    std::vector<std::string> causes = error.causes();
    causes.push_back(fmt::format("it was rank {} that asked for this kernel", asker));
    return {error.code(), error.summary(), std::move(causes)};
  }

  void collect_builds() {
    const auto take = [&](int branch, std::string_view message) {
      read_objects(message, [&](const Item& item) { return is_built_in(item, branch); });
    };
    call_.gather(team_, take, [&] {
      return write_objects([](const Item& item) { return item.builder.has_value(); });
    });
  }

  void hand_out_objects() {
    const auto take = [&](std::string_view message) {
      read_objects(message, [](const Item& item) { return item.wanted; });
    };
    call_.scatter(team_, take, [&](int branch) {
      return write_objects([&](const Item& item) { return item.branches[branch]; });
    });
  }

  std::string write_objects(const auto& chosen) const {
    return compose([&](std::string& out, const std::string&, const Item& item) {
      if (chosen(item)) put(out, item.object);
    });
  }

  void read_objects(std::string_view message, const auto& chosen) {
    MessageReader reader(message);
    for (auto& [request, item] : items_) {
      if (chosen(item)) item.object = reader.text();
    }
  }

  void load(std::span<const std::string> requests) const {
    for (const std::string& request : requests) {
      const Item& item = items_.at(request);
      relay_.adopt(request, item.object, item.fetched_here ? "" : "mpi");
    }
  }

  Collective& call_;
  MPI_Comm team_;
  Tree tree_;
  const Runtime& runtime_;
  resolve::Relay relay_;
  /// By request.
  std::map<std::string, Item> items_;
};

}  // namespace

Lack::Lack(const Runtime& its_runtime, std::span<const Recipe> recipes) : runtime(&its_runtime) {
  for (const Recipe& recipe : recipes) {
    if (auto request = resolve::Relay(its_runtime).request(recipe)) {
      requests.push_back(std::move(*request));
    }
  }
}

void supply(Collective& call, const Lack& lack) {
  if (lack.any()) {
    Supply(call, split(call.ranks(), colour_of(*lack.runtime)), *lack.runtime).run(lack.requests);
  } else {
    split(call.ranks(), std::nullopt);
  }
}

}  // namespace kernkeep::inline v1::mpi
