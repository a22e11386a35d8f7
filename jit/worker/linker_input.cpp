#include "jit/worker/linker_input.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <system_error>

#include "jit/worker/elf.hpp"
#include "jit/worker/streams.hpp"

namespace kernkeep::inline v1::worker {

LinkerInput::LinkerInput(std::string_view bytes) {
  int descriptor = ::memfd_create("input", 0);
  path_ = "/proc/self/fd/" + std::to_string(descriptor);
  if (descriptor < 0 || ::access(path_.c_str(), R_OK) != 0) descriptor = create_temporary();
  const auto write_in_place = [&](std::string_view part) {
    return ::lseek(descriptor, part.data() - bytes.data(), SEEK_SET) >= 0 &&
           write_all(descriptor, part);
  };
  if (descriptor < 0 || !std::ranges::all_of(parts_for_linking(bytes), write_in_place)) {
    throw std::system_error(errno, std::generic_category(), "cannot write the linker's input");
  }
}

LinkerInput::~LinkerInput() {
  if (temporary_) ::unlink(path_.c_str());
}

int LinkerInput::create_temporary() {
  const char* const preferred = std::getenv("TMPDIR");  // NOLINT(concurrency-*): one thread.
  for (const char* directory : {preferred, "/tmp", "/dev/shm"}) {
    if (!directory) continue;
    path_ = std::string(directory) + "/kernkeep-XXXXXX";
    const int descriptor = ::mkstemp(path_.data());
    temporary_ = descriptor >= 0;
    if (temporary_) return descriptor;
  }
  return -1;
}

}  // namespace kernkeep::inline v1::worker
