#include "store/bundles.hpp"

#include <utility>

#include "cachekey/text.hpp"
#include "os/directory.hpp"
#include "os/publication.hpp"

namespace kernkeep::inline v1::store {

Bundles::Bundles(const std::vector<std::string>& path) {
  for (const std::string& place : path) path_.emplace_back(place);
}

Bundles::~Bundles() {
  for (const Node* node = os::acquire(added_); node;) delete std::exchange(node, node->next);
}

void Bundles::push(List& list, std::unique_ptr<Node> node) {
  Node* const first = node.release();
  do {
    first->next = os::acquire(list);
  } while (!os::publish<const Node>(list, first->next, first));
}

void Bundles::add(const std::string& path) {
  if (path.empty() || path.find('\0') != std::string::npos) {
    throw bad_input("the path of a bundle is empty or has a NUL");
  }
  auto fresh = std::make_unique<Node>(os::absolute_path(path));
  fresh->bundle.open([](const OpenBundle&) {});
  for (const Node* node = os::acquire(added_); node; node = node->next) {
    if (node->bundle.name() == fresh->bundle.name()) return;
  }
  push(added_, std::move(fresh));
}

void Bundles::link(std::string name, std::string_view bytes) {
  push(linked, std::make_unique<Node>(std::move(name), bytes));
}

std::vector<const Bundle*> Bundles::all() const {
  std::vector<const Bundle*> bundles;
  for (const Bundle& place : path_) {
    if (names_bundle(place.name())) bundles.push_back(&place);
  }
  for (const Node* node : {os::acquire(added_), os::acquire(linked)}) {
    for (; node; node = node->next) bundles.push_back(&node->bundle);
  }
  return bundles;
}

}  // namespace kernkeep::inline v1::store
