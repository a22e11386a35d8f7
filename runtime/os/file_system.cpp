#include "os/file_system.hpp"

#include <fmt/core.h>

namespace kernkeep::inline v1::os {
namespace {

struct Known {
  std::uint32_t type;
  const char* name;
  bool local;
};

// An overlay is not known to be local, because its lower layer can be anything.
constexpr Known known[] = {
    {0x0000ef53, "ext4", true},    {0x58465342, "xfs", true},      {0x9123683e, "btrfs", true},
    {0x01021994, "tmpfs", true},   {0xf2f52010, "f2fs", true},     {0x2fc12fc1, "zfs", true},
    {0x00006969, "nfs", false},    {0x0bd00bd0, "lustre", false},  {0x47504653, "gpfs", false},
    {0x00c36400, "cephfs", false}, {0x19830326, "beegfs", false},  {0xff534d42, "cifs", false},
    {0xfe534d42, "smb", false},    {0x65735546, "fuse", false},    {0x01021997, "9p", false},
    {0x5346414f, "afs", false},    {0x794c7630, "overlay", false}, {0x73717368, "squashfs", false},
};

}  // namespace

FileSystem FileSystem::of_type(std::uint32_t type) {
  for (const Known& system : known) {
    if (system.type == type) return {system.name, system.local};
  }
  return {fmt::format("{:#x}", type), false};
}

}  // namespace kernkeep::inline v1::os
