#pragma once

#include <span>
#include <string>

#include "kernkeep/target.hpp"

namespace kernkeep::inline v1::command::cc {

/// The Target that `-march=`, `-mavx2` and the like ask for, where `native` is this machine's.
/// Throws UsageError for an option that no Target answers.
Target choose_target(std::span<const std::string> options, Target native);

}  // namespace kernkeep::inline v1::command::cc
