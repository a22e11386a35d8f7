#include <gtest/gtest.h>
#include <sys/stat.h>

#include "jit/include_lines.hpp"
#include "kernkeep/runtime.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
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
    add_includes(recipe, directories);
    return recipe;
  }

  static int value_of(const Recipe& recipe) { return run(Runtime({}).compile(recipe)); }

  Scratch root;
};

TEST(IncludeLines, AreFoundHoweverTheyAreTyped) {
  for (const char* text :
       {"#include \"a.h\"", "\xef\xbb\xbf#include\"a.h\"\r\n", "int x;\r  #\tinclude \"a.h\"\r",
        "/* c */ # /* c */ include /* c\n */ \"a.h\" // c", "#inc\\\nlude \\\r\n\"a.h\"",
        "#if __has_include ( \"a.h\" )", "char* s = \"\\\"/*\";\n#include \"a.h\"",
        "char c = '\"'; /* \"\n#include \"b.h\" */\n#include \"a.h\"", "// /*\n#include \"a.h\""}) {
    EXPECT_THAT(jit::scan_includes(text).direct, ElementsAre(jit::Include{"a.h", true})) << text;
  }
}

TEST(IncludeLines, AreNotFoundInCommentsStringsOrUnfinishedText) {
  for (const char* text : {"// #include <a.h>", "/*\n#include <a.h>\n*/", "\"#include <a.h>\"",
                           "#include <a.h\n>", "#include \"", "/*", "\"\\", "\\", "#"}) {
    EXPECT_THAT(jit::scan_includes(text).direct, IsEmpty()) << text;
  }
}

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
    put(copy + "/lib/b.h", "#include \"a.h\"\n");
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
  EXPECT_THAT(add_includes(recipe, {root.path()}), ElementsAre(root / "a.h", root / "b.h"));
  EXPECT_EQ(value_of(recipe), 9);
}

TEST_F(Includes, OneNameForTwoFilesIsRefusedRatherThanMixedUp) {
  put("x/config.h", "");
  put("y/config.h", "");
  put("y/b.h", "#include \"config.h\"\n");
  EXPECT_THAT([&] { collect("#include <config.h>\n#include <b.h>", {"x", "y"}); },
              fails_with(ErrorCode::invalid_argument, "'config.h' would stand for both"));

  put("x/sub/a.h", "#include \"config.h\"\n");
  put("y/sub/config.h", "");
  EXPECT_THAT([&] { collect("#include <sub/a.h>\n#include <sub/config.h>", {"x", "y"}); },
              fails_with(ErrorCode::invalid_argument, "'sub/config.h' would stand for both"));
}

TEST_F(Includes, OnlyRegularFilesUnderRelativeNamesAreRead) {
  put("folder.h/a.h", "");
  ASSERT_EQ(::mkfifo((root / "pipe.h").c_str(), 0600), 0);
  const std::string source = "#include <folder.h>\n#include <pipe.h>\n#include <>\n#include <" +
                             root / "folder.h/a.h>\n#include <" + std::string(300, 'x') + ">";
  EXPECT_THAT(collect(source).headers, IsEmpty());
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
