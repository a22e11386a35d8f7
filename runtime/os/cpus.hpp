#pragma once

#include <optional>
#include <string>

// How many threads are worth running. Each call looks afresh, and the quota costs a few files.
namespace kernkeep::inline v1::os {

/// The least of `allowed_cpus`, `cpu_quota` and `OMP_NUM_THREADS`. At least 1.
int default_threads();

/// How many CPUs are in the affinity mask of the process, which is that of its first thread.
int allowed_cpus();

/// How many of `wanted` more threads the system allows just now. It starts them and lets them end.
std::size_t room_for_threads(std::size_t wanted);

/// The tightest CPU quota of this process's control groups (v1 or v2) and of those above them, in
/// CPUs, rounded up. `root` is put before every path.
std::optional<int> cpu_quota(const std::string& root = "");

}  // namespace kernkeep::inline v1::os
