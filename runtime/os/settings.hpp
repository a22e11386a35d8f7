#pragma once

#include <string>

#include "kernkeep/settings.hpp"

namespace kernkeep::inline v1::os {

/// The directory for all of the user's caches, by the XDG specification; empty if there is none.
std::string cache_home();

/// `settings`, with each path made absolute so that it survives a `chdir`.
Settings with_absolute_paths(Settings settings);

}  // namespace kernkeep::inline v1::os
