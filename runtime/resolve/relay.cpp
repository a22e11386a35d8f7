#include "resolve/relay.hpp"

#include <utility>

#include "cachekey/identity.hpp"
#include "jit/check.hpp"
#include "jit/toolchain.hpp"
#include "os/floating_point.hpp"
#include "resolve/resolver.hpp"

namespace kernkeep::inline v1::resolve {
namespace {

Recipe recipe_of(std::string_view request) {
  auto identity = decode_identity(request);
  if (!identity) throw Error(ErrorCode::internal, "another process sent an unreadable recipe");
  return std::move(identity->recipe);
}

}  // namespace

std::optional<std::string> Relay::request(const Recipe& recipe) const {
  if (resolver_->find(resolver_->order(recipe)) != nullptr) return std::nullopt;
  jit::check_recipe(recipe);
  return encode_identity(recipe, resolver_->target());
}

std::optional<std::string> Relay::find(std::string_view request) const {
  const os::DefaultFloatingPoint environment;
  const Recipe recipe = recipe_of(request);
  return resolver_->kernels().find(resolver_->order(recipe));
}

std::vector<Delivery> Relay::fetch(std::span<const std::string> requests) const {
  const os::DefaultFloatingPoint environment;
  std::vector<Recipe> recipes;
  std::vector<Order> orders;
  std::vector<const Order*> batch;
  recipes.reserve(requests.size());  // Each vector points into the one before.
  orders.reserve(requests.size());
  batch.reserve(requests.size());
  for (const std::string& request : requests) {
    const Recipe& recipe = recipes.emplace_back(recipe_of(request));
    batch.push_back(&orders.emplace_back(resolver_->order(recipe)));
  }
  return resolver_->kernels().fetch(batch);
}

void Relay::adopt(std::string_view request, std::string_view object, bool received) const {
  const Recipe recipe = recipe_of(request);
  resolver_->adopt(resolver_->order(recipe), object, received);
}

void Relay::note_received(const Runtime& runtime, std::string_view name_space,
                          std::string_view identity) {
  const os::DefaultFloatingPoint environment;
  store::Cache(runtime.resolver().tiers(), store::Space::of_namespace(name_space))
      .report(
          name_space,
          {.kind = store::Outcome::Kind::hit, .key = Key::of(identity), .tier = store::Tier::mpi});
}

std::string_view Relay::toolchain() noexcept { return jit::toolchain_identity(); }

}  // namespace kernkeep::inline v1::resolve
