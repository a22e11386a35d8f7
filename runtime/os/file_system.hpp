#pragma once

#include <cstdint>
#include <string>

namespace kernkeep::inline v1::os {

struct FileSystem {
  /// Such as "ext4" or "nfs"; the type number for one that we do not know.
  std::string name;
  /// Known to be on this machine alone. Any other may lose a file's pages while they are mapped.
  bool local = false;

  /// From the `f_type` of `statfs`.
  static FileSystem of_type(std::uint32_t type);
};

}  // namespace kernkeep::inline v1::os
