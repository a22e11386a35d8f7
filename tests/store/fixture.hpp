#pragma once

#include <gmock/gmock.h>
#include <grp.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "store/cache.hpp"
#include "support/child.hpp"
#include "support/effort.hpp"
#include "support/files.hpp"
#include "support/interception.hpp"
#include "support/scratch.hpp"

namespace kernkeep::test {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Kind = store::Outcome::Kind;

/// A payload of this size that belongs to `identity` alone and has no zero byte.
inline std::string payload_for(std::string_view identity, std::size_t size = 200) {
  std::string payload = Key::of(identity).hex();
  while (payload.size() < size) payload += payload;
  payload.resize(size);
  return payload;
}

/// Turns the expectations of a child process into its exit status.
template <class Body>
auto checked(Body body) {
  return [body](auto... arguments) {
    body(arguments...);
    return testing::Test::HasFailure() ? 1 : 0;
  };
}

/// Gives up root for good, in a child process.
inline void become(uid_t user, gid_t group, const std::vector<gid_t>& others = {}) {
  ASSERT_EQ(::setgroups(others.size(), others.data()), 0);
  ASSERT_EQ(::setgid(group), 0);
  ASSERT_EQ(::setuid(user), 0);
}

inline void set_age(const std::string& path, std::chrono::hours age) {
  fs::last_write_time(path, fs::file_time_type::clock::now() - age);
}

/// One user's view of a cache directory. Each `get` starts afresh, as a new process would.
struct Client {
  explicit Client(std::string root) : settings{.cache_dir = std::move(root)} {}

  store::Cache cache() const { return {settings, space, timing}; }

  /// Asks for an entry, and expects the right payload. `while_producing` runs inside the producer.
  store::Outcome get(
      const std::string& identity, const std::function<void()>& while_producing = [] {}) const {
    store::Outcome outcome = cache().get_or_create({"kernel", identity}, [&](std::size_t) {
      while_producing();
      return store::Product{payload_for(identity, payload_size)};
    });
    EXPECT_TRUE(outcome.payload == payload_for(identity, payload_size)) << identity;
    return outcome;
  }

  std::string directory() const { return settings.cache_dir + '/' + space.directory(); }
  std::string path_of(std::string_view identity) const {
    return directory() + '/' + store::entry_file("kernel", Key::of(identity));
  }

  /// The paths of all the files of the space.
  std::vector<std::string> files() const {
    std::vector<std::string> paths;
    std::error_code missing;
    for (const auto& file : fs::directory_iterator(directory(), missing)) {
      paths.push_back(file.path().string());
    }
    return paths;
  }

  Settings settings;
  store::Space space = store::Space::of_kernels("test");
  store::Timing timing;
  std::size_t payload_size = 200;
};

/// A process that holds the claim on an entry, and publishes only when told to.
class Holder : Shared<> {
 public:
  Holder(const Client& client, const std::string& identity)
      : process(checked([&] {
          client.get(identity, [&] {
            **this = 1;
            await(2);
          });
        })) {
    await(1);
  }

  /// Lets it publish. Any process may call this.
  void release() { **this = 2; }

  /// Returns its exit status.
  int finish() {
    release();
    return process.wait();
  }

  Child process;
};

/// A client of a cache directory that does not exist yet.
// NOLINTNEXTLINE(misc-multiple-inheritance): so that tests can say `get` and `path`.
class StoreTest : public testing::Test, protected Scratch, protected Client {
 protected:
  StoreTest() : Client(path() + "/cache") {}

  /// What `steps` write to standard error.
  static std::string messages_of(const std::function<void()>& steps) {
    testing::internal::CaptureStderr();
    steps();
    return testing::internal::GetCapturedStderr();
  }
};

}  // namespace kernkeep::test
