#include <gtest/gtest.h>
#include <sys/stat.h>

#include "kernkeep/runtime.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/host.hpp"
#include "support/kernels.hpp"
#include "support/scratch.hpp"

namespace kernkeep::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Key;

class Includes : public testing::Test {
 protected:
  void put(const std::string& name, const std::string& text) { write_file(root / name, text); }

  Recipe collect(const std::string& source, std::vector<std::string> directories = {"."}) {
    Recipe recipe = c_kernel(source);
    for (std::string& directory : directories) directory = root / directory;
    runtime.add_includes(recipe, directories);
    return recipe;
  }

  int value_of(const Recipe& recipe) const { return run(runtime.compile(recipe)); }

  /// The value of `expression` after these lines.
  int value(const std::string& lines, const std::string& expression,
            std::vector<std::string> directories = {"."}) {
    return value_of(
        collect(lines + "\nint f(void) { return " + expression + "; }", std::move(directories)));
  }

  int holds(const std::string& condition, const std::string& before = "") {
    return value(before + "\n#if " + condition + "\n#define V 1\n#else\n#define V 0\n#endif", "V");
  }

  Scratch root;
  Scratch cache;
  Runtime runtime{{.cache_dir = cache.path()}};
};

TEST_F(Includes, AChangeInANestedHeaderIsSeenThoughSizeAndTimeStay) {
  put("outer.h", "#include \"inner.h\"\n");
  put("inner.h", "#define FACTOR 2\n");
  const std::string source = "#include <outer.h>\nint f(void) { return FACTOR * (1 + 2 + 3); }";
  const Settings settings{.cache_dir = root / "cache"};
  EXPECT_EQ(run(Runtime(settings).compile(collect(source))), 12);

  const auto time = std::filesystem::last_write_time(root / "inner.h");
  put("inner.h", "#define FACTOR 3\n");
  std::filesystem::last_write_time(root / "inner.h", time);
  EXPECT_EQ(run(Runtime(settings).compile(collect(source))), 18);
}

TEST_F(Includes, TheRecipeHasOnlyWhatIsUsedAndNoTraceOfWhereItWas) {
  for (const std::string copy : {"one", "another copy"}) {
    put(copy + "/lib/a.h", "#include \"b.h\"\n#include <math.h>\n");
    put(copy + "/lib/b.h", "#if 0\n#include <unused.h>\n#endif\n#define DATA <unused.h>\n");
    put(copy + "/unused.h", copy);
  }
  const Recipe recipe = collect("#include <lib/a.h>", {"one"});
  EXPECT_THAT(recipe.headers, ElementsAre(Key("lib/a.h"), Key("lib/b.h")));
  EXPECT_EQ(recipe, collect("#include <lib/a.h>", {"another copy/"}));
}

TEST_F(Includes, AreSearchedInTheOrderThatACompilerWould) {
  put("first/a.h", "#define A 1\n");
  put("second/a.h", "#define A 2\n");
  put("second/sub/user.h", "#include \"b.h\"\n");
  put("second/sub/b.h", "#define B 30\n");
  put("first/b.h", "#define B 40\n");
  EXPECT_EQ(value_of(collect("#include <a.h>\n#include <sub/user.h>\nint f(void) { return A + B; }",
                             {"first", "second"})),
            31);
}

TEST_F(Includes, MayClimbOutOfTheDirectoryAndBackUnderPragmaOnce) {
  put("include/a.h", "#pragma once\n#include \"../common/b.h\"\nstatic const int a = 5;\n");
  put("common/b.h", "#include \"../include/a.h\"\nstatic const int b = 2;\n");
  EXPECT_EQ(value_of(collect("#include \"./a.h\"\nint f(void) { return a + b; }", {"include"})), 7);
}

TEST_F(Includes, FollowMacrosAndHeadersThatTheRecipeAlreadyHas) {
  put("given.h", "#error the recipe's own text wins\n");
  put("a.h", "#define OTHER <b.h>\n");
  put("b.h", "#define B 9\n");
  Recipe recipe = c_kernel("#include \"given.h\"\n#include OTHER\nint f(void) { return B; }");
  recipe.headers["given.h"] = "#include CONFIG\n";
  recipe.defines["CONFIG"] = "\"a.h\"";
  EXPECT_THAT(runtime.add_includes(recipe, {root.path()}), ElementsAre(root / "a.h", root / "b.h"));
  EXPECT_EQ(value_of(recipe), 9);
}

TEST_F(Includes, TwoFilesOfOneNameAreKeptApart) {
  put("x/config.h", "#define X 1\n");
  put("y/config.h", "#define Y 20\n");
  put("y/b.h", "#include \"config.h\"\n");
  EXPECT_EQ(value("#include <config.h>\n#include <b.h>", "X + Y", {"x", "y"}), 21);

  put("x/sub/a.h", "#include \"config.h\"\n");
  put("y/sub/config.h", "#define Y 300\n");
  EXPECT_EQ(value("#include <sub/a.h>\n#include <sub/config.h>", "X + Y", {"x", "y"}), 301);
}

TEST_F(Includes, DirectoriesShareOneFolderWhereThatChangesNothing) {
  put("x/a.h", "#include \"b.h\"\n");
  put("y/b.h", "");
  EXPECT_THAT(collect("#include <a.h>", {"x", "y"}).headers, ElementsAre(Key("a.h"), Key("b.h")));
}

TEST_F(Includes, IncludeNextGoesOnToLaterDirectoriesAndToTheStandardHeaders) {
  put("x/math.h", "#pragma once\n#define X 1\n#include_next <math.h>\n");
  put("y/math.h",
      "#if __has_include_next(<math.h>)\n#define Y 20\n#include_next <math.h>\n#endif\n");
  EXPECT_EQ(value("#include <math.h>", "X + Y + floor(M_PI)", {"x", "y"}), 24);
  EXPECT_EQ(value("#include \"math.h\"", "X + floor(M_PI)", {"x"}), 4);
}

TEST_F(Includes, ALinkedHeaderFindsTheNeighboursOfTheLink) {
  put("impl.h", "#include \"v.h\"\n");
  put("p/v.h", "+32\n");
  put("q/v.h", "+64\n");
  for (const char* link : {"p/impl.h", "q/impl.h"})
    std::filesystem::create_symlink(root / "impl.h", root / link);
  const std::string picked =
      "\n#ifdef P\n#include <p/impl.h>\n#else\n#include <q/impl.h>\n#endif\n";
  EXPECT_EQ(value("", picked), 64);
  put("q/v.h", "+65\n");
  EXPECT_EQ(value("", picked), 65);
  EXPECT_EQ(value("", picked + "#include <p/impl.h>\n"), 97);
}

TEST_F(Includes, HasIncludeSeesAFileThatAppearsHoweverItIsNamed) {
  const std::string before = "const char* s = \"/*\";\n#define HAS(x) __has_include(#x)";
  const std::array<std::string, 3> conditions{"__has_include(<late.h>)", "HAS(late.h)",
                                              "__has_include(\"" + root / "late.h\")"};
  for (const std::string& condition : conditions)
    EXPECT_EQ(holds(condition, before), 0) << condition;
  put("late.h", "");
  for (const std::string& condition : conditions)
    EXPECT_EQ(holds(condition, before), 1) << condition;
}

TEST_F(Includes, ALocalHeaderMayHaveAStandardName) {
  put("lib/endian.h", "#define OWN 7\n");
  put("lib/a.h", "#include \"endian.h\"\n#include <endian.h>\n");
  EXPECT_EQ(value("#include <lib/a.h>", "OWN + LITTLE_ENDIAN"), 1241);
}

TEST_F(Includes, EmbeddedBytesAreFoundAndEnterTheKey) {
  put("sub/a.h", "#embed \"beside\"\n,\n#embed <searched>\n");
  put("searched", "\1");
  for (const char byte : {'\2', '\3'}) {
    put("sub/beside", {byte});
    EXPECT_EQ(value("const char b[] = {\n#include <sub/a.h>\n};", "10 * b[0] + b[1]"),
              10 * byte + 1);
  }
}

TEST_F(Includes, OneRecipeServesEveryTarget) {
  for (const char* name : {"arm.h", "avx2.h", "plain.h"}) put(name, "");
  const Recipe recipe = collect(
      "#if __aarch64__\n#include <arm.h>\n#elif __AVX2__\n#include <avx2.h>\n#else\n#include "
      "<plain.h>\n#endif");
  EXPECT_THAT(recipe.headers, ElementsAre(Key("arm.h"), Key("avx2.h"), Key("plain.h")));
}

TEST_F(Includes, ASecondCallAddsFurtherDirectories) {
  put("x/a.h", "#include <b.h>\n");
  put("y/b.h", "#define B 3\n");
  Recipe recipe = collect("#include <a.h>\nint f(void) { return B; }", {"x"});
  runtime.add_includes(recipe, {root / "y"});
  EXPECT_EQ(value_of(recipe), 3);
}

TEST_F(Includes, NoProcessIsStartedForFilesThatHaveBeenSeen) {
  const auto value_with = [&](const std::string& text, const Settings& settings) {
    put("a.h", text);
    in_own_process([&] {
      const Runtime own(settings);
      Recipe recipe = c_kernel("int f(void) { return\n#include <a.h>\n; }");
      own.add_includes(recipe, {root.path()});
      EXPECT_EQ(run(own.compile(recipe)), std::stoi(text));
      EXPECT_EQ(own.statistics().compiles + own.statistics().hits, 1);
    });
  };
  for (const char* text : {"1", "2", "3"}) value_with(text, {.cache_dir = cache.path()});
  for (const char* text : {"2", "1", "3"})
    value_with(text, {.cache_dir = cache.path(), .worker = "/no/worker"});
}

TEST_F(Includes, TheSystemsDirectoryGivesOtherLibrariesAndNoStandardHeader) {
  Recipe recipe{.source = R"(#include <cstdio>
      #include <boost/preprocessor/iteration/local.hpp>
      #include <boost/preprocessor/slot/counter.hpp>
      #include <boost/integer.hpp>
      extern "C" int f() {
        int sum = sizeof(boost::int_t<9>::least);
      #define BOOST_PP_LOCAL_MACRO(n) sum += 10 * n;
      #define BOOST_PP_LOCAL_LIMITS (1, 3)
      #include BOOST_PP_LOCAL_ITERATE()
      #include BOOST_PP_UPDATE_COUNTER()
        return sum + 100 * BOOST_PP_COUNTER;
      })",
                .entries = {"f"}};
  runtime.add_includes(recipe, {"/usr/include"});
  // libstdc++ asks whether there is a <tbb/tbb.h>.
  for (const auto& [name, text] : recipe.headers)
    EXPECT_THAT(name, testing::AnyOf(testing::StartsWith("boost/"), "tbb/tbb.h"));
  EXPECT_EQ(value_of(recipe), 162);
}

TEST_F(Includes, OnlyRegularFilesAreRead) {
  put("folder.h/a.h", "");
  ASSERT_EQ(::mkfifo((root / "pipe.h").c_str(), 0600), 0);
  const std::string source =
      "#include <folder.h>\n#include <pipe.h>\n#include <>\n#include </dev/zero>\n#include <" +
      std::string(300, 'x') + ">";
  EXPECT_THAT(collect(source).headers, IsEmpty());
}

TEST_F(Includes, TwoFilesThatALinkWouldGiveOneNameAreRefused) {
  put("far/away/b.h", "#include \"../a.h\"\n");
  put("far/a.h", "1");
  put("near/a.h", "2");
  std::filesystem::create_symlink(root / "far/away", root / "near/link");
  EXPECT_THAT([&] { collect("#include <a.h>\n#include <link/b.h>", {"near"}); },
              fails_with(ErrorCode::compile_failed, "link/../a.h' would have one name"));
}

TEST_F(Includes, AMissingDirectoryOrAHugeFileIsNamed) {
  EXPECT_THAT([&] { collect("", {"typo"}); }, fails_with(ErrorCode::io, "typo' does not exist"));
  put("huge.h", "");
  std::filesystem::resize_file(root / "huge.h", 1U << 30);
  EXPECT_THAT([&] { collect("#include <huge.h>"); },
              fails_with(ErrorCode::invalid_argument, "huge.h', the recipe 'kernel' has over"));
}

}  // namespace
}  // namespace kernkeep::test
