#include "store/reader.hpp"

#include "os/directory.hpp"

namespace kernkeep::inline v1::store {
namespace {

// With a refresh in between, ESTALE has not been seen twice running even under constant
// replacement.
constexpr int attempts = 4;

bool is_local(const os::File& file) {
  bool local = false;
  os::best_effort([&] { local = file.file_system().local; });
  return local;
}

std::string read_large(const os::File& file, std::uint64_t offset, std::uint64_t size) {
  // Damage to the length must not cost gigabytes of memory.
  check_entry_header(file.read(offset, entry_header_size), size);
  std::string bytes;
  if (is_local(file) && os::best_effort([&] { bytes = file.copy_mapped(offset, size); })) {
    return bytes;
  }
  return file.read(offset, size);
}

}  // namespace

bool read_with_retries(const std::string& path, const FileUse& use) {
  for (int attempt = 1;; ++attempt) {
    try {
      const auto file = os::File::open(path);
      if (!file) return false;
      const os::FileInfo info = file->info();
      if (!info.is_file()) throw Damage("it is not a regular file");
      if (attempt > 1) file->drop_cached_pages();
      use(*file, info);
      return true;
    } catch (const Damage&) {
      if (attempt == attempts) throw;
    } catch (const os::Failure& failure) {
      if (failure.error() == ELOOP) throw Damage("it is a loop of links");
      if (attempt == attempts || failure.error() != ESTALE) throw;
    }
    os::refresh_directory(os::parent_of(path));
  }
}

Entry read_entry(const os::File& file, std::uint64_t offset, std::uint64_t size) {
  return Entry(size < mapping_threshold ? file.read(offset, size) : read_large(file, offset, size));
}

std::string read_identity(const os::File& file, std::uint64_t offset, std::uint64_t size) {
  const std::size_t length = check_entry_header(file.read(offset, entry_header_size), size);
  return file.read(offset + entry_header_size, length);
}

}  // namespace kernkeep::inline v1::store
