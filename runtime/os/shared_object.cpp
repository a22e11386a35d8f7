#include "os/shared_object.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <filesystem>
#include <span>
#include <thread>

#include "kernkeep/error.hpp"
#include "os/directory.hpp"
#include "os/file.hpp"
#include "os/host.hpp"

namespace kernkeep::inline v1::os {
namespace {

using namespace std::chrono_literals;

/// Holds back a `fork` while we are in the system loader, whose lists the child would otherwise
/// inherit half changed. Not a mutex: a library's constructor, which runs under the loader's own
/// lock, may itself load a kernel or fork, so loads never exclude each other and a fork's wait
/// ends.
class LoaderVisit {
 public:
  LoaderVisit() noexcept {
    for (++visits; forks > 0; ++visits) {
      --visits;
      std::this_thread::sleep_for(100us);
    }
  }
  LoaderVisit(const LoaderVisit&) = delete;
  LoaderVisit& operator=(const LoaderVisit&) = delete;
  ~LoaderVisit() { --visits; }

  static void before_fork() noexcept {
    ++forks;
    for (const auto end = Clock::now() + 5s; visits > 0 && Clock::now() < end;) {
      std::this_thread::sleep_for(100us);
    }
  }
  static void in_parent() noexcept { --forks; }
  static void in_child() noexcept { visits = forks = 0; }

 private:
  static constinit inline std::atomic<int> visits{0};
  static constinit inline std::atomic<int> forks{0};
};

[[gnu::constructor(101)]] void guard_forks() {
  ::pthread_atfork(LoaderVisit::before_fork, LoaderVisit::in_parent, LoaderVisit::in_child);
}

Descriptor sealed_file(std::string_view label, std::string_view bytes) {
  constexpr std::string_view path = "memfd";
  const std::string name = fmt::format("kernkeep-{}", label);
  Descriptor file =
      Descriptor::above_standard_streams(static_cast<int>(require(Call::create, path, [&] {
        return ::memfd_create(name.c_str(), MFD_CLOEXEC | MFD_ALLOW_SEALING);
      })));
  if (!file) throw Failure(Call::create, path);
  write_all(file.get(), path, bytes);
  ::fcntl(file.get(), F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL);
  return file;
}

/// Not /proc/self/fd/, which to a debugger means its own descriptors. The number is asked of /proc,
/// which may belong to another pid namespace than `getpid` does.
std::string descriptor_directory() {
  std::array<char, 32> pid{};
  require(Call::stat, "/proc/self",
          [&] { return ::readlink("/proc/self", pid.data(), pid.size() - 1); });
  return fmt::format("/proc/{}/fd/", pid.data());
}

/// Needs nowhere to write. The loader matches by path, so the spelling carries random bits; and a
/// debugger will open that path later, so it names a descriptor that the host is unlikely to reuse.
void* load_by_unique_spelling(std::string path, const Descriptor& file) {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const auto high = static_cast<int>(std::min<rlim_t>(limit.rlim_cur, 1024) * 7 / 8);
  const Descriptor moved(::fcntl(file.get(), F_DUPFD_CLOEXEC, high));
  const std::uint64_t bits = random_bits();
  for (unsigned i = 0; i < 64; ++i) path += ((bits >> i) & 1U) != 0 ? "./" : "/";
  return load_file(path + std::to_string(moved ? moved.get() : file.get()));
}

/// Through a link with a name of its own, since the loader would take a reused descriptor number
/// for the object that had it before. Once the link is gone, a debugger finds nothing to hang on.
void* load_from_memory(std::string_view label, std::string_view object) {
  const Descriptor file = sealed_file(label, object);
  const std::string descriptors = descriptor_directory();
  const std::string target = descriptors + std::to_string(file.get());
  for (const std::string& directory : temporary_directories()) {
    const std::string link = unique_path(directory, label);
    if (attempt(Call::link, link, [&] { return ::symlink(target.c_str(), link.c_str()); }) == 0) {
      const ScopedRemoval removal(link);
      return load_file(link);
    }
  }
  return load_by_unique_spelling(descriptors, file);
}

void* load_from_temporary(const std::string& path, std::string_view object) {
  auto file = File::create(path, S_IRWXU);
  if (!file) throw Failure(Call::create, path, EEXIST);
  const ScopedRemoval removal(path);
  file->write(object);
  file->close();
  return load_file(path);
}

/// The loader's handle of the library or program that holds this code.
void* own_object() {
  Dl_info symbol{};
  void* handle = nullptr;
  ::dladdr1(reinterpret_cast<void*>(&guard_forks), &symbol, &handle, RTLD_DL_LINKMAP);
  return handle;
}

}  // namespace

void* load_bytes(std::string_view label, std::string_view object) {
  std::vector<std::string> causes;
  try {
    return load_from_memory(label, object);
  } catch (const std::runtime_error& failure) {
    causes.emplace_back(failure.what());
  }
  for (const std::string& directory : temporary_directories()) {
    try {
      return load_from_temporary(unique_path(directory, label), object);
    } catch (const std::runtime_error& failure) {
      causes.emplace_back(failure.what());
    }
  }
  throw Error(ErrorCode::load_failed, fmt::format("cannot load the kernel '{}'", label), causes);
}

void* load_file(const std::string& path) {
  const LoaderVisit visit;
  void* const handle = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle) throw std::runtime_error(::dlerror());  // NOLINT(concurrency-*): per thread.
  return handle;
}

void* find_symbol(void* handle, const std::string& name) {
  const LoaderVisit visit;
  return ::dlsym(handle, name.c_str());
}

void* find_own_symbol(void* handle, const std::string& name) {
  if (name.find('\0') != std::string::npos) return nullptr;
  void* const address = find_symbol(handle, name);
  const LoaderVisit visit;
  Dl_info symbol{};
  void* owner = nullptr;
  ::dladdr1(address, &symbol, &owner, RTLD_DL_LINKMAP);
  return owner == handle ? address : nullptr;
}

std::vector<void*> find_default_symbols(const std::vector<std::string>& names,
                                        const std::vector<std::string>& libraries) {
  const LoaderVisit visit;
  std::vector<void*> handles;
  for (const std::string& library : libraries) {
    // Lazily, since it may call one that comes later in the list.
    if (void* const handle = ::dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL))
      handles.push_back(handle);
  }
  std::vector<void*> addresses;
  for (const std::string& name : names) {
    void* address = ::dlsym(RTLD_DEFAULT, name.c_str());
    for (void* const handle : handles) address = address ? address : ::dlsym(handle, name.c_str());
    addresses.push_back(address);
  }
  if (handles.size() == libraries.size() && std::ranges::count(addresses, nullptr) == 0)
    return addresses;
  for (void* const handle : handles) ::dlclose(handle);
  return {};
}

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  const auto add = [](dl_phdr_info* library, std::size_t, void* list) noexcept {
    if (!std::string_view(library->dlpi_name).empty()) {
      try {
        static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
      } catch (const std::bad_alloc&) {
        return 1;
      }
    }
    return 0;
  };
  const LoaderVisit visit;
  if (::dl_iterate_phdr(add, &paths) != 0) throw std::bad_alloc();
  return paths;
}

std::string definer_of(const std::string& symbol, const std::string& library) {
  const LoaderVisit visit;
  void* const handle = ::dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (!handle) return "";
  const void* const address = ::dlsym(handle, symbol.c_str());
  Dl_info place{};
  std::string path = address && ::dladdr(address, &place) != 0 ? place.dli_fname : "";
  ::dlclose(handle);
  return path;
}

void stay_loaded() {
  const LoaderVisit visit;
  if (const auto* const object = static_cast<const link_map*>(own_object())) {
    ::dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  }
}

std::vector<std::string> temporary_directories() {
  std::vector<std::string> directories{"/dev/shm", variable("TMPDIR"), "/tmp"};
  if (!directories[1].starts_with('/')) directories.erase(directories.begin() + 1);
  return directories;
}

std::string unique_path(std::string_view directory, std::string_view label) {
  return fmt::format("{}/kernkeep-{}-{:016x}", directory, label, random_bits());
}

std::vector<std::string> own_directories() {
  std::vector<std::string> directories;
  std::string file = "/proc/self/exe";
  const LoaderVisit visit;
  void* const handle = own_object();
  const std::filesystem::path name = handle ? static_cast<link_map*>(handle)->l_name : "";
  // The name may be relative to a working directory since left; the origin is not.
  std::string origin(PATH_MAX, '\0');
  if (!name.empty() && ::dlinfo(handle, RTLD_DI_ORIGIN, origin.data()) == 0) {
    origin.resize(origin.find('\0'));
    directories.push_back(origin);
    file = origin / name.filename();
  }
  std::error_code unknown;
  const std::string real = std::filesystem::weakly_canonical(file, unknown).parent_path();
  if (!unknown && real != origin) directories.push_back(real);
  return directories;
}

std::vector<std::string> own_search_path() {
  const LoaderVisit visit;
  void* const handle = own_object();
  Dl_serinfo sizes{};
  if (!handle || ::dlinfo(handle, RTLD_DI_SERINFOSIZE, &sizes) != 0) return {};
  std::vector<Dl_serinfo> room(sizes.dls_size / sizeof sizes + 1, sizes);
  if (::dlinfo(handle, RTLD_DI_SERINFO, room.data()) != 0) return {};
  std::vector<std::string> directories;
  for (const Dl_serpath& entry : std::span(+room.front().dls_serpath, sizes.dls_cnt)) {
    directories.emplace_back(entry.dls_name);
  }
  return directories;
}

}  // namespace kernkeep::inline v1::os
