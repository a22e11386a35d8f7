#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <memory>

#include "cachekey/key.hpp"
#include "os/publication.hpp"

namespace kernkeep::inline v1::os {

/// A map from keys to addresses that only grows. It takes no lock, so any thread may use it, and a
/// fork at any moment leaves it whole. It is a trie over the key's bits: nothing ever moves.
class KeyMap {
 public:
  /// Null if there is none.
  const void* find(const Key& key) const noexcept {
    std::uint64_t path = path_of(key);
    const Node* node = roots_[path >> (64 - root_bits)].get();
    for (; node && node->key != key; path >>= child_bits) {
      node = node->children[path % node->children.size()].get();
    }
    return node ? node->value : nullptr;
  }

  /// Adds `value` unless the key has one, and gives the value that it has from now on.
  const void* insert(const Key& key, const void* value) {
    auto fresh = std::make_unique<Node>(key, value);
    std::uint64_t path = path_of(key);
    for (Link* link = &roots_[path >> (64 - root_bits)];; path >>= child_bits) {
      Node* const node = link->get_or_adopt(fresh);
      if (node->key == key) return node->value;
      link = &node->children[path % node->children.size()];
    }
  }

 private:
  static constexpr unsigned root_bits = 8;
  static constexpr unsigned child_bits = 2;

  struct Node;

  /// Owns a node, and is set at most once.
  class Link {
   public:
    Link() = default;
    Link(const Link&) = delete;
    Link& operator=(const Link&) = delete;
    ~Link() { delete get(); }

    Node* get() const noexcept { return acquire(node_); }
    Node* get_or_adopt(std::unique_ptr<Node>& fresh) noexcept {
      if (Node* const node = get()) return node;
      return publish<Node>(node_, nullptr, fresh.get()) ? fresh.release() : get();
    }

   private:
    std::atomic<Node*> node_{nullptr};
  };

  struct Node {
    Node(const Key& its_key, const void* its_value) noexcept : key(its_key), value(its_value) {}

    Key key;
    const void* value;
    std::array<Link, 1U << child_bits> children;
  };

  /// Mixed, because an alias need not be a hash: it may be a few small numbers side by side.
  static std::uint64_t path_of(const Key& key) noexcept {
    constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;
    const std::uint64_t mixed = (std::rotl(key.high * golden, 32) ^ key.low) * golden;
    return mixed ^ (mixed >> 32);
  }

  std::array<Link, 1U << root_bits> roots_;
};

}  // namespace kernkeep::inline v1::os
