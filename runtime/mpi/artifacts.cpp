#include "artifacts.hpp"

#include <fmt/core.h>

#include <bitset>
#include <functional>
#include <map>
#include <utility>

#include "message.hpp"

namespace kernkeep::inline v1::mpi {
namespace {

/// Of the ranks that want a request, the one with the lowest lot volunteers to build it. So
/// different requests fall to different ranks, and no list of ranks travels.
std::size_t lot(std::string_view request, int rank) noexcept {
  constexpr std::size_t golden = 0x9e3779b97f4a7c15;
  const std::size_t mixed = (std::hash<std::string_view>{}(request) + rank) * golden;
  return (mixed ^ (mixed >> 32)) * golden;
}

Error followed_by(const Error& first, const Error& next) {
  std::vector<std::string> causes = first.causes();
  causes.push_back(std::string("and ") + next.what());
  return {first.code(), first.summary(), std::move(causes)};
}

/// One rank's part in supplying its team: the ranks of one colour that want something. The team's
/// rank 0 leads. A rank talks only to its neighbours in the tree, and holds only what
/// its own subtree wants or builds.
class Supply {
 public:
  /// Takes over `team`.
  Supply(Collective& call, Ranks team, Artifacts& artifacts)
      : call_(call), team_(team), tree_(team.tree()), artifacts_(artifacts) {}
  Supply(const Supply&) = delete;
  Supply& operator=(const Supply&) = delete;
  ~Supply() { team_.release(); }

  void run() {
    collect_wishes();
    if (tree_.is_root()) call_.attempt([&] { read_and_deal(); });
    hand_out_misses();
    call_.attempt([&] { build_own_share(); });
    collect_builds();
    hand_out_objects();
    call_.attempt([&] { adopt(); });
  }

 private:
  struct Item {
    /// The lowest rank of the whole communicator that wants it.
    int asker = 0;
    /// The children whose subtrees want it.
    std::bitset<32> branches{};
    /// A rank of the team that wants it, and is in this subtree.
    std::optional<int> volunteer{};
    /// For a miss, the rank of the team that builds it.
    std::optional<int> builder{};
    std::string object{};
    /// Whether this rank read or built it, and so has counted it.
    bool fetched_here = false;
    /// Whether this rank or its subtree wants it, and does not merely build it.
    bool wanted = false;
    bool wanted_here = false;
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

  Item& add_wish(std::string_view request, int asker, int volunteer) {
    Item& item = item_for(request, asker);
    item.wanted = true;
    if (!item.volunteer || lot(request, volunteer) < lot(request, *item.volunteer)) {
      item.volunteer = volunteer;
    }
    return item;
  }

  void collect_wishes() {
    call_.attempt([&] {
      for (const std::string& request : artifacts_.requests()) {
        add_wish(request, call_.rank(), tree_.rank).wanted_here = true;
      }
    });
    const auto take = [&](int branch, std::string_view message) {
      for (MessageReader reader(message); reader.more();) {
        const std::string_view request = reader.text();
        const int asker = reader.number<int>();
        add_wish(request, asker, reader.number<int>()).branches.set(branch);
      }
    };
    call_.gather(team_, take, [&] {
      return compose([](std::string& out, const std::string& request, const Item& item) {
        put(out, request, item.asker, *item.volunteer);
      });
    });
  }

  void read_and_deal() {
    std::vector<Item*> misses;
    for (auto& [request, item] : items_) {
      if (auto object = artifacts_.find(request)) {
        item.object = std::move(*object);
        item.fetched_here = true;
      } else {
        misses.push_back(&item);
      }
    }
    for (std::size_t i = 0; i < misses.size(); ++i) {
      misses[i]->builder = artifacts_.builder(i, misses.size(), tree_.size, *misses[i]->volunteer);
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

    auto deliveries = artifacts_.fetch(share);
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

  void adopt() {
    for (auto& [request, item] : items_) {
      if (item.wanted_here) {
        artifacts_.adopt(request, std::move(item.object), !item.fetched_here);
      }
    }
  }

  Collective& call_;
  Ranks team_;
  Tree tree_;
  Artifacts& artifacts_;
  /// By request.
  std::map<std::string, Item> items_;
};

}  // namespace

void supply(Collective& call, Artifacts& artifacts) {
  if (artifacts.requests().empty()) {
    call.ranks().split(std::nullopt);
  } else {
    Supply(call, call.ranks().split(artifacts.colour()).value(), artifacts).run();
  }
}

}  // namespace kernkeep::inline v1::mpi
