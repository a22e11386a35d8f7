#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

// Facts about this machine and this process. None is remembered, so all hold after a fork, and a
// text that cannot be found is empty.
namespace kernkeep::inline v1::os {

std::string host_name();
/// Differs between machines, and between boots of one.
std::string boot_id();
/// Names the set of processes among which our process id is unique.
std::string pid_namespace();
/// The batch scheduler's id for the job that we are part of.
std::string batch_job();

/// Unique among the living threads of our pid namespace.
pid_t thread_id() noexcept;

/// Whether a process of our pid namespace is certain to have ended, reaped or not.
bool has_ended(pid_t pid) noexcept;

/// Whether the effective user has `group` among its groups.
bool is_member_of(gid_t group);

/// An environment variable; empty if it is unset, or if the program is setuid.
std::string variable(const char* name);
/// The same, less the blanks and quotes that env files leave around it.
std::string setting(const char* name);
/// Each variable as NAME=VALUE, even in a setuid program.
std::vector<std::string> all_variables();

/// Differs between calls, threads, forks and hosts. For tokens and jitter, not for secrets.
std::uint64_t random_bits() noexcept;

}  // namespace kernkeep::inline v1::os
