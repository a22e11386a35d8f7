#include "resolve/modules.hpp"

#include <string>

#include "cachekey/key.hpp"
#include "jit/variables.hpp"
#include "resolve/key_map.hpp"

namespace kernkeep::inline v1::resolve {
namespace {

/// Never destroyed, since other threads may still be loading at exit.
KeyMap& shared_modules() {
  static constinit std::atomic<KeyMap*> instance{nullptr};
  if (KeyMap* const modules = acquire(instance)) return *modules;
  auto fresh = std::make_unique<KeyMap>();
  if (publish<KeyMap>(instance, nullptr, fresh.get())) return *fresh.release();
  return *acquire(instance);
}

/// Of all that a Module is made from.
Key key_of(const Recipe& recipe, std::string_view object, bool debug) {
  std::string text = Key::of(object).hex() + Key::of(recipe.name).hex() + (debug ? 'g' : '-');
  for (const std::string& entry : recipe.entries) text += Key::of(entry).hex();
  // The options say where its libraries are.
  for (const std::string& option : recipe.options) text += Key::of(option).hex();
  return Key::of(text);
}

}  // namespace

const jit::Module& load_once(const Recipe& recipe, std::string_view object, bool debug) {
  if (jit::may_have_variables(object)) return jit::Module::load(recipe, object, debug);
  const Key key = key_of(recipe, object, debug);
  const void* module = shared_modules().find(key);
  if (!module) module = shared_modules().insert(key, &jit::Module::load(recipe, object, debug));
  return *static_cast<const jit::Module*>(module);
}

}  // namespace kernkeep::inline v1::resolve
