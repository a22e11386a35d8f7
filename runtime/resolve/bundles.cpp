#include "resolve/bundles.hpp"

#include <fmt/core.h>

#include <utility>

#include "os/directory.hpp"
#include "resolve/publication.hpp"

namespace kernkeep::inline v1::resolve {

Bundles::Bundles(const std::vector<std::string>& path) {
  for (const std::string& place : path) path_.emplace_back(place);
}

Bundles::~Bundles() {
  for (const Node* node = acquire(added_); node;) delete std::exchange(node, node->next);
}

void Bundles::push(List& list, std::unique_ptr<Node> node) {
  Node* const first = node.release();
  do {
    first->next = acquire(list);
  } while (!publish<const Node>(list, first->next, first));
}

void Bundles::add(const std::string& path) {
  if (path.empty() || path.find('\0') != std::string::npos) {
    throw Error(ErrorCode::invalid_argument, "the path of a bundle is empty or has a NUL");
  }
  auto fresh = std::make_unique<Node>(os::absolute_path(path));
  fresh->bundle.open([](const store::OpenBundle&) {});
  for (const Node* node = acquire(added_); node; node = node->next) {
    if (node->bundle.name() == fresh->bundle.name()) return;
  }
  push(added_, std::move(fresh));
}

void Bundles::link(std::string name, std::string_view bytes) {
  push(linked, std::make_unique<Node>(std::move(name), bytes));
}

std::vector<const store::Bundle*> Bundles::all() const {
  std::vector<const store::Bundle*> bundles;
  for (const store::Bundle& place : path_) {
    if (store::names_bundle(place.name())) bundles.push_back(&place);
  }
  for (const Node* node : {acquire(added_), acquire(linked)}) {
    for (; node; node = node->next) bundles.push_back(&node->bundle);
  }
  return bundles;
}

Bundles::Search Bundles::find(const std::function<std::vector<std::string>()>& identities,
                              const os::EventLog& log, std::string_view name,
                              const Key& key) const {
  Search result{{.key = key}};
  const std::vector<const store::Bundle*> bundles = all();
  if (bundles.empty()) return result;
  const std::vector<std::string> wanted = identities();
  store::Outcome& outcome = result.outcome;
  for (const store::Bundle* bundle : bundles) {
    store::Bundle::Search search = bundle->find(wanted);
    for (const std::string& fault : search.faults) {
      log.record("fault", name, key, {{"message", fault}});
      os::warn_once(bundle->name(), fault + "; going on, and not warning about this bundle again");
      outcome.faults.push_back(fault);
      outcome.causes.push_back(fault);
    }
    if (search.payload) {
      outcome.kind = store::Outcome::Kind::hit;
      outcome.tier = store::Tier::bundle;
      outcome.payload = std::move(*search.payload);
      result.position = search.position;
      break;
    }
    if (search.miss == store::Miss::absent) {
      outcome.causes.push_back(fmt::format("the bundle {} has no such entry", bundle->name()));
    } else {
      outcome.miss = search.miss;
    }
  }
  return result;
}

}  // namespace kernkeep::inline v1::resolve
