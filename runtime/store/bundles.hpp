#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "store/bundle.hpp"

namespace kernkeep::inline v1::store {

/// The bundles that one Runtime searches. Thread-safe and lock-free.
class Bundles {
 public:
  /// Touches nothing. The directories in `path` are left to the cache.
  explicit Bundles(const std::vector<std::string>& path);
  Bundles(const Bundles&) = delete;
  Bundles& operator=(const Bundles&) = delete;
  ~Bundles();

  /// Throws Error unless the index is sound.
  void add(const std::string& path);
  /// For every Runtime of the process. `bytes` must never go away, and are not read yet.
  static void link(std::string name, std::string_view bytes);

  /// In the order of search: those of the path, those added, those linked; the latest added first.
  std::vector<const Bundle*> all() const;

 private:
  struct Node {
    explicit Node(std::string path) : bundle(std::move(path)) {}
    Node(std::string name, std::string_view bytes) : bundle(std::move(name), bytes) {}

    Bundle bundle;
    const Node* next = nullptr;
  };
  using List = std::atomic<const Node*>;

  static void push(List& list, std::unique_ptr<Node> node);

  static constinit inline List linked{nullptr};
  std::deque<Bundle> path_;
  List added_{nullptr};
};

}  // namespace kernkeep::inline v1::store
