#pragma once

#include <string>
#include <string_view>

#include "kernkeep/settings.hpp"

namespace kernkeep::inline v1::os {

/// The directory for all of the user's caches, by the XDG specification; empty if there is none.
std::string cache_home();

/// Throws an Error that starts with `what` if `path` is a URL, which would become a folder `http:`.
void refuse_url(std::string_view path, std::string_view what);

/// `settings`, with each path made absolute so that it survives a `chdir`. Throws Error for
/// one that is a URL.
Settings with_absolute_paths(Settings settings);

}  // namespace kernkeep::inline v1::os
