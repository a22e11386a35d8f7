#include "cachekey/identity.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "cachekey/key.hpp"
#include "cachekey/targets.hpp"
#include "support/effort.hpp"

namespace kernkeep {
namespace {

using namespace std::string_literals;

Key key_of(const Recipe& recipe, Target target = Target::x86_64_v3) {
  return Key::of(encode_identity(recipe, target));
}

Recipe full_recipe() {
  return {.name = "scale",
          .language = Language::c,
          .source = "int f(void) { return N; }\n",
          .headers = {{"b.h", "// b\n"}, {"a.h", ""}},
          .defines = {{"N", "3"}},
          .options = {"-O3", "-ffast-math"},
          .entries = {"g", "f"}};
}

/// Drawn from so few texts that a boundary between fields is often all that tells two apart.
Identity random_identity(std::mt19937& random) {
  const std::array texts{""s, "a"s, "aa"s, "O"s, "\0"s, "O\1\0\0\0\0\0\0\0a"s};
  const auto text = [&] { return texts[random() % texts.size()]; };
  Identity identity{{.name = text(), .source = text()}, all_targets[random() % 2]};
  while (random() % 3 == 0) identity.recipe.headers[text()] = text();
  while (random() % 3 == 0) identity.recipe.defines[text()] = text();
  while (random() % 3 == 0) identity.recipe.options.push_back(text());
  while (random() % 3 == 0) identity.recipe.entries.insert(text());
  return identity;
}

// The expected keys come from the specification in docs/formats.md, written out apart from this
// code and hashed with the reference xxHash. Bundles depend on them: they never change.
TEST(Identity, KeysAreTheSameForEver) {
  EXPECT_EQ(Key::of("").hex(), "99aa06d3014798d86001c324468d497f");
  EXPECT_EQ(key_of({}, Target::x86_64).hex(), "51b9a8080dcdc60efe67f746578e269d");
  EXPECT_EQ(key_of(full_recipe(), Target::x86_64_v3).hex(), "1f50a64d401b3b6b69c51e0260813bd1");
  EXPECT_EQ(key_of(full_recipe(), Target::aarch64).hex(), "35adae51101f5642d1e181008d02eb25");
}

TEST(Identity, SwappingTwoValuesChangesTheKey) {
  EXPECT_NE(key_of({.defines = {{"A", "1"}, {"B", "2"}}}),
            key_of({.defines = {{"A", "2"}, {"B", "1"}}}));
  EXPECT_NE(key_of({.headers = {{"a", "b"}}}), key_of({.headers = {{"b", "a"}}}));
  EXPECT_NE(key_of({.options = {"-O1", "-O2"}}), key_of({.options = {"-O2", "-O1"}}));
  EXPECT_NE(key_of({.name = "a", .source = "b"}), key_of({.name = "b", .source = "a"}));
}

TEST(Identity, RepeatingAValueChangesTheKey) {
  EXPECT_NE(key_of({.options = {"-O1", "-O1"}}), key_of({.options = {"-O1"}}));
  EXPECT_NE(key_of({.options = {"-O1", "-O1"}}), key_of({}));
  EXPECT_NE(key_of({.defines = {{"A", "1"}, {"B", "1"}}}),
            key_of({.defines = {{"A", "2"}, {"B", "2"}}}));
}

TEST(Identity, MovingACharacterBetweenFieldsChangesTheKey) {
  EXPECT_NE(key_of({.defines = {{"AB", "C"}}}), key_of({.defines = {{"A", "BC"}}}));
  EXPECT_NE(key_of({.options = {"ab", "c"}}), key_of({.options = {"a", "bc"}}));
  EXPECT_NE(key_of({.headers = {{"A", "1"}}}), key_of({.defines = {{"A", "1"}}}));
  EXPECT_NE(key_of({.options = {"f"}}), key_of({.entries = {"f"}}));
}

TEST(Identity, OnlyEqualIdentitiesShareAKeyAndEachDecodesToItself) {
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed): the same cases in each run.
  std::map<Key, Identity> seen;
  for (int i = 0; i < test::effort(5000, 200'000); ++i) {
    const Identity identity = random_identity(random);
    const std::string bytes = encode_identity(identity.recipe, identity.target);
    ASSERT_EQ(decode_identity(bytes), identity);
    ASSERT_EQ(seen.emplace(Key::of(bytes), identity).first->second, identity);
  }
}

TEST(Identity, AlteredBytesNeverDecodeToTheOriginal) {
  const Identity original{full_recipe(), Target::x86_64_v2};
  const std::string bytes = encode_identity(original.recipe, original.target);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    EXPECT_NE(decode_identity(bytes.substr(0, i)), original);
    std::string flipped = bytes;
    flipped[i] = static_cast<char>(~flipped[i]);
    EXPECT_NE(decode_identity(flipped), original);
  }
  EXPECT_EQ(decode_identity(bytes + "X"), std::nullopt);
}

TEST(Key, ReadsItsOwnSpellingAndNoOther) {
  const Key key{0x0123456789abcdef, 0xf};
  EXPECT_EQ(key.hex(), "0123456789abcdef000000000000000f");
  EXPECT_EQ(Key::from_hex(key.hex()), key);
  EXPECT_EQ(Key::from_hex(key.hex() + "0"), std::nullopt);
  EXPECT_EQ(Key::from_hex("0123456789ABCDEF000000000000000F"), std::nullopt);
}

}  // namespace
}  // namespace kernkeep
