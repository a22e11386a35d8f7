// Every file-system call of every path is failed in turn, and the process is killed at each.

#include "store/claim_record.hpp"
#include "store/fixture.hpp"
#include "store/prune.hpp"
#include "store/reader.hpp"
#include "store/verify.hpp"

namespace kernkeep::test {
namespace {

using os::Call;
using os::Injection;
using testing::IsEmpty;

/// The state in which a request for "a" finds the cache.
struct Scene {
  const char* name;
  void (*prepare)(Client& client);
  /// A call that shows that the path in question is taken.
  Call telltale;
  bool has_hard_links = true;

  friend void PrintTo(const Scene& scene, std::ostream* out) {  // NOLINT(*-identifier-naming)
    *out << scene.name;
  }
};

void leave_claim(const Client& client, const std::string& identity, const std::string& boot_id) {
  auto record = store::ClaimRecord::of_this_process(store::new_token());
  record.pid = std::numeric_limits<std::int32_t>::max();
  record.boot_id += boot_id;
  write_file(store::claim_file(client.path_of(identity)), record.text());
  write_file(store::temporary_file(client.path_of(identity), record.token), "half");
}

constexpr Scene scenes[] = {
    {"Cold", [](Client&) {}, Call::mkdir},
    {"Shared", [](Client& client) { client.settings.shared = true; }, Call::chmod},
    {"NoHardLinks", [](Client&) {}, Call::rename, false},
    {"Warm",
     [](Client& client) {
       client.get("a");
       set_age(client.path_of("a"), 48h);
     },
     Call::touch},
    {"Large",
     [](Client& client) {
       client.payload_size = store::mapping_threshold;
       client.get("a");
     },
     Call::statfs},
    {"Damaged",
     [](Client& client) {
       client.get("a");
       fs::resize_file(client.path_of("a"), 50);
     },
     Call::link},
    {"DeadHolder",
     [](Client& client) {
       client.get("other");
       leave_claim(client, "a", "");
     },
     Call::link},
    {"SilentHolder",
     [](Client& client) {
       client.get("other");
       leave_claim(client, "a", "-elsewhere");
     },
     Call::readdir},
    {"OverTheBound",
     [](Client& client) {
       client.get("old");
       set_age(client.path_of("old"), 48h);
       leave_claim(client, "orphan", "");
       client.settings.max_files = 1;
     },
     Call::rmdir},
};

// NOLINTNEXTLINE(misc-multiple-inheritance): as GoogleTest asks.
class EveryCall : public StoreTest, public testing::WithParamInterface<Scene> {
 protected:
  EveryCall() { timing = {.heartbeat = 1ms, .lease = 3ms, .longest_pause = 2ms}; }

  void set_the_scene() {
    fs::remove_all(settings.cache_dir);
    settings.max_files = 0;
    GetParam().prepare(*this);
  }

  /// Asks for "a", and lets `strike` decide on each call, by its number. Returns their count.
  int run(const std::function<Injection(int step, Call call)>& strike) {
    std::atomic<int> steps = 0;
    const Interception seam([&](Call call, std::string_view) {
      const Injection injection = strike(steps++, call);
      const bool refused = call == Call::link && !GetParam().has_hard_links && injection.error == 0;
      return refused ? Injection{EPERM} : injection;
    });
    get("a");
    return steps;
  }

  void expect_recovery() {
    for (const store::Finding& finding : store::verify(settings, false).findings) {
      EXPECT_EQ(finding.entry.info.size, 50) << finding.message;  // No damage but the scene's.
    }
    get("a");
    const store::Outcome next = get("a");
    EXPECT_EQ(next.kind, Kind::hit);
    EXPECT_THAT(next.faults, IsEmpty());
    // Whatever was left behind goes by itself in time.
    for (const std::string& file : files()) set_age(file, 2h);
    store::prune(settings.cache_dir, {});
    EXPECT_EQ(files().size(), store::survey(settings.cache_dir).entries.size());
  }

  /// Injects `fault` at each step in turn: there alone, or if `lasting` from there on.
  void sweep(const Injection& fault, bool lasting) {
    for (int target = 0, steps = 1; target < steps && !HasFailure(); ++target) {
      SCOPED_TRACE("errno " + std::to_string(fault.error) + " at step " + std::to_string(target));
      set_the_scene();
      steps = run([&](int step, Call) {
        return step == target || (lasting && step > target) ? fault : Injection{};
      });
      expect_recovery();
    }
  }
};

TEST_P(EveryCall, IsReached) {
  set_the_scene();
  std::atomic<bool> reached = false;
  run([&](int, Call call) {
    if (call == GetParam().telltale) reached = true;
    return Injection{};
  });
  EXPECT_TRUE(reached);
}

TEST_P(EveryCall, MayFailOnce) {
  for (const int error : {EIO, ESTALE, ENOSPC, EINTR}) sweep({error}, false);
}

TEST_P(EveryCall, MayFailForGood) {
  for (const int error : effort<std::vector<int>>({ESTALE}, {EIO, ESTALE, ENOSPC, ENOENT, EROFS})) {
    sweep({error}, true);
  }
}

TEST_P(EveryCall, MayTakeEffectAndStillReportFailure) {
  sweep({.error = EIO, .takes_effect = true}, false);
}

TEST_P(EveryCall, MayFallShort) {
  sweep({.most_bytes = 1}, false);
  sweep({.most_bytes = 0}, false);
  sweep({.most_bytes = 30, .zero_fill = true}, false);
}

TEST_P(EveryCall, MayBeTheLastBeforeAKill) {
  int status = -SIGKILL;
  for (int target = 0; status == -SIGKILL && !HasFailure(); ++target) {
    SCOPED_TRACE("killed at step " + std::to_string(target));
    set_the_scene();
    status = Child(checked([&] {
               run([&](int step, Call) {
                 if (step == target) ::kill(::getpid(), SIGKILL);
                 return Injection{};
               });
             })).wait();
    expect_recovery();
  }
  EXPECT_EQ(status, 0);
}

INSTANTIATE_TEST_SUITE_P(Store, EveryCall, testing::ValuesIn(scenes),
                         testing::PrintToStringParamName());

using Heartbeats = StoreTest;

TEST_F(Heartbeats, GoOnAfterAnyOfTheirCallsFails) {
  timing.heartbeat = 1ms;
  for (const Call failing : {Call::open, Call::read, Call::write, Call::close}) {
    const std::string identity(os::name_of(failing));
    const std::string claim = store::claim_file(path_of(identity));
    std::atomic<int> failures_left = 0;
    const Interception seam([&](Call call, std::string_view) {
      if (call != failing || failures_left <= 0) return Injection{};
      --failures_left;
      return Injection{EIO};
    });
    get(identity, [&] {
      failures_left = 3;
      while (failures_left > 0) std::this_thread::sleep_for(1ms);
      const std::string before = read_file(claim);
      while (read_file(claim) == before) std::this_thread::sleep_for(1ms);
    });
    EXPECT_FALSE(fs::exists(claim));
  }
}

}  // namespace
}  // namespace kernkeep::test
