// What a manifest lists never misses, and what it does not list says how to be listed.

#include "kernkeep/kernkeep.h"
#include "reduce/checks.hpp"
#include "support/child.hpp"
#include "support/effort.hpp"
#include "support/files.hpp"
#include "support/kernels.hpp"
#include "support/scratch.hpp"

namespace kernkeep::test {
namespace {

/// No cache directory, no worker and no leave to compile.
Runtime production(const std::string& bundle) {
  return Runtime({.path = {bundle}, .no_compile = true, .worker = "/nonexistent"});
}

/// Random shapes, strides, axes and groups, in each loop shape and in whichever come.
void check_every_layout(const Runtime& runtime, const Signature& signature) {
  for (int trial = 0; trial < effort(64, 1600); ++trial) {
    Random random(trial);
    const std::size_t turn = trial % (loop_shapes.size() + 1);
    const Problem problem =
        draw_problem(random, signature, turn < loop_shapes.size() ? loop_shapes[turn] : "", 6000);
    const std::vector<Prediction> predictions = predict(signature.ops, problem);
    if (std::ranges::any_of(predictions, &Prediction::is_error)) continue;
    const Reduction reduction = reduction_of(signature.ops, problem.options, runtime);
    ASSERT_TRUE(match(reduction.run(problem.input()), predictions)) << problem.describe();
  }
}

class Coverage : public testing::Test {
 protected:
  Runtime with_bundle_of(const std::string& text) const {
    const std::string manifest = scratch_ / "kernels.toml";
    const std::string bundle = scratch_ / "app.kkb";
    write_file(manifest, text);
    Child command([&] {
      const std::string cache = "KERNKEEP_CACHE_DIR=" + shared_settings().cache_dir;
      const char* const environment[] = {cache.c_str(), nullptr};
      return ::execle(KERNKEEP_TEST_COMMAND, "kernkeep", "precompile", manifest.c_str(), "-o",
                      bundle.c_str(), nullptr, environment);
    });
    EXPECT_EQ(command.wait(), 0);
    return production(bundle);
  }

  /// The lines that a user would copy from the error.
  static std::string entry_from(const std::function<void(const Runtime&)>& call) {
    try {
      call(production(KERNKEEP_TEST_FIXTURE));
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::not_cached);
      const std::string message = error.what();
      return message.substr(message.rfind("\n  [[")) + "\n";
    }
    ADD_FAILURE() << "it did not miss";
    return "";
  }

 private:
  Scratch scratch_;
};

TEST_F(Coverage, ListedOperationsAndTypesNeverMiss) {
  const Runtime runtime = with_bundle_of(R"(
    [[reduction]]
    ops = [["sum", "mean", "var", "std", "min", "max", "argmax"], "median", "nanpercentile"]
    dtypes = ["float64"])");
  check_every_layout(runtime, {common_ops});
  const Options by_label{.axes = Dims{0}, .groups = Groups::from_labels(std::vector{0, 1, 0, 1})};
  for (const Dims& shape : {Dims{4}, Dims{4, 32}}) {
    reduction_of(common_ops, by_label, runtime).run(Field({}, shape).view());
  }
  check_every_layout(runtime, {{Op::median, Op::nanquantile}});
  EXPECT_EQ(runtime.statistics().compiles, 0);
  EXPECT_EQ(runtime.statistics().hits, 3 * loop_shapes.size() + label_shapes.size());
}

TEST_F(Coverage, ThePastedEntryCoversEveryLayoutOfTheReductionThatMissed) {
  std::vector<Signature> signatures{{.ops = {Op::nanstd, Op::mean},
                                     .values = {DType::int16, std::endian::big, {DType::float32}},
                                     .masked = true,
                                     .weights = Format{DType::uint8}}};
  Random random(1);
  for (std::size_t i = 0; i < effort<std::size_t>(0, all_types.size()); ++i) {
    signatures.push_back(draw_signature(random, all_types[i], i % 3 == 0));
  }
  for (const Signature& signature : signatures) {
    const Problem problem = draw_problem(random, signature, "along", 2000);
    const std::string entry = entry_from([&](const Runtime& runtime) {
      reduction_of(signature.ops, problem.options, runtime).prepare(problem.input());
    });
    check_every_layout(with_bundle_of(entry), signature);
  }
}

TEST_F(Coverage, ThePastedEntriesCoverAnExpressionACustomReducerAndAKernel) {
  const std::vector<float> model{1, 5, 9};
  const std::vector<std::int8_t> seen{1, 2, 4};
  const CustomReducer last{.name = "the \"last\"",
                           .source =
                               "// \\ \t\"\"\" ''' é\r\n"
                               "int reduce(T* v, Index n) { return v[n - 1]; }",
                           .kind = CustomReducer::Kind::gathered,
                           .result = DType::int32};
  const auto reduction = [&](const Runtime& runtime) {
    const Input input = Input::expression("(x1 - x0) * 2", {{"x0", seen}, {"x1", model}});
    EXPECT_THAT(values_of(reduce(last, input, {}, runtime).view()), are({10}));
  };
  const auto kernel = [](const Runtime& runtime) {
    const Recipe recipe{
        .name = "a.b = 'c'",
        .source = "#include \"sub/n.h\"\nextern \"C\" int f() { return N * TWICE(2); }",
        .headers = {{"sub/n.h", "#define N 3\r\n"}},
        .defines = {{"TWICE(x)", "(2 * x)"}},
        .options = {"-O1", "-fwrapv"},
        .entries = {"f"}};
    EXPECT_EQ(run(runtime.compile(recipe)), 12);
  };
  const Runtime runtime = with_bundle_of(entry_from(reduction) + entry_from(kernel));
  reduction(runtime);
  kernel(runtime);
}

// Kernels are told apart in memory by this spelling, so it must also lose nothing.
TEST(ManifestEntries, SpellAnExpressionSoThatItReadsBackAsTheSameKernel) {
  const std::vector<double> values{1};
  const auto recipe_of = [&](const std::string& formula) {
    const Input input = Input::expression(formula, {{"x0", values}, {"x1", values}});
    return reduction_of({Op::sum}).recipes(input).at(0);
  };
  for (const char* formula :
       {"x1 - (x0 - x1) - (2 * (x0 + 1e3))", "(-x0) ** 2 + -(x0 ** 2) - -(-x1)", "(x0 ** x1) ** .5",
        "x0 ** (x1 ** 3) ** -(x0 * x1)", "(x0 < x1) == (x1 < 2)", "x0 / (x1 * x0) * (x0 / 3)",
        "~((x0 > 0) | (x1 > 0)) & ((x0 > 1) ^ (x1 > 1))",
        "where((x0 < 1), (x1), abs(x0 - 1)) ** 2"}) {
    const Recipe recipe = recipe_of(formula);
    const std::string entry = recipe.headers.at("entry.toml");
    const std::size_t start = entry.find('"', entry.find("expression")) + 1;
    EXPECT_TRUE(recipe_of(entry.substr(start, entry.find('"', start) - start)) == recipe) << entry;
  }
}

// If this fails, undo the change; or raise a revision, and run tests/bundle/pin.py.
TEST(PinnedBundle, StillRunsWithNoCompiler) {
  const Runtime runtime = production(KERNKEEP_TEST_FIXTURE);
  EXPECT_EQ(run(runtime.compile(numbered_kernel(7))), 7);
  check_every_layout(runtime, {{Op::mean}});
}

TEST(PinnedBundle, CanBeAddedFromC) {
  const kk_settings settings{.size = sizeof settings, .no_compile = 1, .ignore_environment = 1};
  kk_runtime* runtime = nullptr;
  ASSERT_EQ(kk_runtime_create(&settings, &runtime, nullptr), KK_OK);
  const std::string source = numbered_kernel(7).source;
  const char* const entry = "f";
  kk_recipe recipe{.size = sizeof recipe};
  recipe.language = KK_LANGUAGE_C;
  recipe.source = source.c_str();
  recipe.entries = &entry;
  recipe.entry_count = 1;
  kk_function function = nullptr;
  EXPECT_EQ(kk_compile(runtime, &recipe, &function, nullptr), KK_NOT_CACHED);
  EXPECT_EQ(kk_runtime_add_bundle(runtime, nullptr, nullptr), KK_INVALID_ARGUMENT);
  EXPECT_EQ(kk_runtime_add_bundle(runtime, KERNKEEP_TEST_COMMAND, nullptr), KK_IO);
  EXPECT_EQ(kk_runtime_add_bundle(runtime, KERNKEEP_TEST_FIXTURE, nullptr), KK_OK);
  ASSERT_EQ(kk_compile(runtime, &recipe, &function, nullptr), KK_OK);
  EXPECT_EQ(reinterpret_cast<int (*)()>(function)(), 7);
  kk_runtime_free(runtime);
}

}  // namespace
}  // namespace kernkeep::test
