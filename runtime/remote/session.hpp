#pragma once

#include "kernkeep/settings.hpp"
#include "os/descriptor.hpp"

namespace kernkeep::inline v1::remote {

/// Answers the questions on `socket` until the host hangs up or dies. Then it releases that
/// session's claims and finishes its uploads. All the sessions of a process have the same settings.
void serve_session(const os::Descriptor& socket, const Settings& settings);

}  // namespace kernkeep::inline v1::remote
