#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "os/file.hpp"
#include "store/entry.hpp"

// How to read a file that another machine may delete, replace or truncate at any moment.
namespace kernkeep::inline v1::store {

/// From this many bytes on, a range of a file on a local file system is mapped rather than read.
/// A mapping raises SIGBUS if another NFS client removes the file. On a local disk it does so only
/// if the file is truncated during the copy, and kernkeep never writes to a published entry.
inline constexpr std::uint64_t mapping_threshold = std::uint64_t{4} << 20;

using FileUse = std::function<void(const os::File&, const os::FileInfo&)>;

/// Opens the regular file at `path` and passes it to `use`; false if there is no such name. After
/// Damage or ESTALE it refreshes the directory and starts again, a few times, before it lets that
/// exception through. Any other goes through at once.
bool read_with_retries(const std::string& path, const FileUse& use);

/// The entry that fills this range, which must lie within the file's size. The result owns its
/// bytes. Throws Damage or os::Failure.
Entry read_entry(const os::File& file, std::uint64_t offset, std::uint64_t size);

/// Only that entry's identity, which the caller checks against its key. Throws as above.
std::string read_identity(const os::File& file, std::uint64_t offset, std::uint64_t size);

}  // namespace kernkeep::inline v1::store
