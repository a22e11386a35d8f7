#pragma once

#include <sys/types.h>

// What the system's databases say of the effective user. Thread-safe.
namespace kernkeep::inline v1::os {

/// Whether `group` is the user's private group: their primary one, with their name, no other member
/// listed, and no other local account in it. False if that cannot be found out.
bool is_private_group(gid_t group);

}  // namespace kernkeep::inline v1::os
