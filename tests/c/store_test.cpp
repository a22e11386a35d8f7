// Claims, lookups and loading from bytes, through the C API.

#include "c/fixture.hpp"
#include "support/files.hpp"

namespace kernkeep::test {
namespace {

class CClaims : public CApi {
 protected:
  ~CClaims() override { kk_claim_free(claim); }

  /// Frees them.
  static std::string text_of(kk_bytes* bytes) {
    if (!bytes) return "(null)";
    std::string text(static_cast<const char*>(kk_bytes_data(bytes)), kk_bytes_size(bytes));
    kk_bytes_free(bytes);
    return text;
  }

  std::string get_or_claim(kk_claim** turn) {
    kk_bytes* bytes = nullptr;
    EXPECT_TRUE(ok(kk_get_or_claim(runtime, "tool-1", "id", 2, &bytes, turn, &error)));
    return text_of(bytes);
  }

  std::string find() {
    kk_bytes* bytes = nullptr;
    EXPECT_TRUE(ok(kk_find(runtime, "tool-1", "id", 2, &bytes, &error)));
    return text_of(bytes);
  }

  kk_claim* claim = nullptr;
};

TEST_F(CClaims, AClaimIsPutOnceAndCountsInTheRuntime) {
  EXPECT_EQ(find(), "(null)");
  EXPECT_EQ(get_or_claim(&claim), "(null)");
  EXPECT_TRUE(fails(kk_claim_put(claim, nullptr, 1, nullptr, &error), KK_INVALID_ARGUMENT, "data"));
  EXPECT_TRUE(ok(kk_claim_put(claim, "code", 4, nullptr, &error)));
  EXPECT_TRUE(fails(kk_claim_put(claim, "x", 1, nullptr, &error), KK_INVALID_ARGUMENT, "used"));

  kk_claim* none = claim;
  EXPECT_EQ(get_or_claim(&none), "code");
  EXPECT_EQ(none, nullptr);
  EXPECT_EQ(find(), "code");
  EXPECT_EQ(statistics_of(runtime).compiles, 1);
  EXPECT_EQ(statistics_of(runtime).hits, 2);
}

TEST_F(CClaims, ALatePutGetsTheBytesOfTheFirst) {
  kk_claim* second = nullptr;
  get_or_claim(&claim);
  get_or_claim(&second);
  kk_bytes* first = nullptr;
  EXPECT_TRUE(ok(kk_claim_put(second, "early", 5, &first, &error)));
  EXPECT_EQ(text_of(first), "(null)");
  kk_claim_free(second);
  EXPECT_TRUE(ok(kk_claim_put(claim, "late", 4, &first, &error)));
  EXPECT_EQ(text_of(first), "early");
}

TEST_F(CClaims, NullArgumentsAreRefused) {
  kk_bytes* bytes = nullptr;
  EXPECT_TRUE(
      fails(kk_find(runtime, nullptr, "", 0, &bytes, &error), KK_INVALID_ARGUMENT, "name_space"));
  EXPECT_TRUE(fails(kk_get_or_claim(runtime, "a", "", 0, &bytes, nullptr, &error),
                    KK_INVALID_ARGUMENT, "claim"));
  EXPECT_TRUE(fails(kk_claim_put(nullptr, "", 0, nullptr, &error), KK_INVALID_ARGUMENT, "claim"));
}

TEST_F(CApi, LoadsASharedObjectFromBytes) {
  const std::string object = read_file(KERNKEEP_TEST_FOREIGN_OBJECT);
  const char* const entries[] = {"twice", "absent"};
  kk_function functions[2] = {};
  ASSERT_TRUE(ok(kk_load(object.data(), object.size(), entries, 1, functions, &error)));
  EXPECT_EQ(reinterpret_cast<int (*)(int)>(functions[0])(21), 42);
  EXPECT_TRUE(fails(kk_load(object.data(), object.size(), entries, 2, functions, &error),
                    KK_INVALID_ARGUMENT, "absent"));
  EXPECT_TRUE(fails(kk_load(object.data(), 2000, entries, 1, functions, &error), KK_LOAD_FAILED,
                    "cut short"));
}

}  // namespace
}  // namespace kernkeep::test
