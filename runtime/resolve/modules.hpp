#pragma once

#include <string_view>

#include "jit/module.hpp"

namespace kernkeep::inline v1::resolve {

/// `jit::Module::load`, but an object without variables is loaded once in a process, however many
/// Runtimes ask for it: nothing is ever unloaded, and nobody could tell two copies apart. It takes
/// no lock, so a `fork` strands nothing; threads that ask at the same moment may each load a copy.
const jit::Module& load_once(const Recipe& recipe, std::string_view object, bool debug);

}  // namespace kernkeep::inline v1::resolve
