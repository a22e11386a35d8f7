// A user's program, written for release 0.1.0. Change it only by the changelog's upgrade steps.
//
// usage: program reductions|kernel|store, in this folder. Each line printed is "label: numbers".

#include <cmath>
#include <cstdio>
#include <fstream>
#include <kernkeep/kernkeep.hpp>
#include <sstream>

using namespace kernkeep;

namespace {

constexpr int rows = 18;
constexpr int columns = 21;

double element(const Array& array, std::int64_t i) {
  if (array.dtype() == DType::boolean) return array.values<bool>()[i] ? 1 : 0;
  if (array.dtype() == DType::int32) return array.values<std::int32_t>()[i];
  if (array.dtype() == DType::int64) return static_cast<double>(array.values<std::int64_t>()[i]);
  if (array.dtype() == DType::float32) return array.values<float>()[i];
  return array.values<double>()[i];
}

void print(const std::string& label, const Array& array) {
  std::printf("%s %s", label.c_str(), std::string(name_of(array.dtype())).c_str());
  for (const std::int64_t length : array.shape()) std::printf(" x%d", static_cast<int>(length));
  std::printf(":");
  for (std::int64_t i = 0; i < array.size(); ++i) std::printf(" %.9g", element(array, i));
  std::printf("\n");
}

std::string text_of(const char* path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

/// Along each axis and both, and over groups along each. One group is empty, and one is short.
void reduce_every_way(const std::vector<Reducer>& reducers, const Input& input, Options options) {
  const auto run = [&](const std::string& way) {
    const Reduction reduction(reducers, options);
    const std::vector<Array> results = reduction.run(input);
    for (std::size_t i = 0; i < results.size(); ++i) {
      print(std::string(reduction.reducers()[i].name()) + " " + way, results[i]);
    }
  };
  run("all");
  for (const int axis : {0, 1}) {
    options.axes = Dims{axis};
    options.keepdims = axis == 0;
    run("axis " + std::to_string(axis));
  }
  options.groups = Groups(std::vector{0, 5, 5, 6}, std::vector{20, 3, 7, 8, 11, 2});
  run("lists");
  options.axes = Dims{0};
  options.groups =
      Groups::from_labels(std::vector{0, 1, 0, -1, 0, 1, 1, 0, -1, -1, 1, 0, -1, 1, -1, -1, 0, 1});
  run("labels");
}

void reductions() {
  std::vector<double> doubles;
  std::vector<float> floats;
  std::vector<unsigned char> flags;
  std::vector<unsigned char> big_endian;
  for (int i = 0; i < rows * columns; ++i) {
    doubles.push_back(1 + i * 37 % 101 / 4.0);
    floats.push_back(i % 7 == 3 ? NAN : static_cast<float>(i * 53 % 89) / 8);
    flags.push_back(i % 5 == 1 ? 0 : 1);
    big_endian.insert(big_endian.end(), {0, static_cast<unsigned char>(i * 11 % 23 % 4)});
  }
  const Dims shape{rows, columns};
  const View field(doubles.data(), shape);
  const View holed(floats.data(), shape);
  const Input masked = Input(holed).where(View(flags.data(), DType::boolean, shape));
  const View shorts(big_endian.data(), DType::int16, shape, std::endian::big);
  const Input formula =
      Input::expression("(x - y) * 2", {{"x", holed.select(1, 0).select(0, 2)}, {"y", field}})
          .weighted(field.slice(0, {.start = 1, .stop = 2}));
  const CustomReducer power_mean{
      .name = "power_mean", .source = text_of("power_mean.inc"), .parameters = 2};
  const CustomReducer ends{.name = "ends",
                           .source = text_of("ends.inc"),
                           .kind = CustomReducer::Kind::gathered,
                           .result = DType::float32,
                           .parameters = 2,
                           .skip_nan = true};

  // No two options have one value, so that a kernel which reads one for another goes wrong.
  reduce_every_way({Op::mean, Op::var, Op::min, Op::argmax}, field,
                   {.ddof = 1.5, .min_count = 2, .fill = -7.0, .origin = 1});
  reduce_every_way({Op::quantile}, field, {.q = {0.1, 0.75}, .fill = -6.0});
  reduce_every_way({power_mean}, field, {.fill = -5.0, .parameters = {3, 10}});
  reduce_every_way({Op::nansum, Op::nanmax, Op::count}, masked, {.min_count = 3, .fill = -4.0});
  reduce_every_way({Op::nanmedian}, masked, {.min_count = 4, .fill = -3.0});
  reduce_every_way({Op::prod, Op::ptp, Op::any}, shorts.cast(DType::int32), {.fill = 1.0});
  reduce_every_way({Op::std}, formula, {.ddof = 0.25, .fill = -2.0});
  reduce_every_way({ends}, holed, {.fill = -1.0, .parameters = {100, 0.5}});

  const Reduction fused({Op::mean, Op::var, Op::min, Op::argmax}, {.axes = Dims{0}});
  const View top = field.slice(0, {.stop = 7});
  const Array first = fused.partial(top);
  const Array second = fused.partial(field.slice(0, {.start = 7}), 7);
  const Array merged = fused.merge(top, std::vector{first.view(), second.view()});
  for (const Array& result : fused.finish(top, merged.view())) print("merged", result);
  print("strided", reduce(Op::quantile, field.transpose().slice(0, {.step = -2}),
                          {.axes = Dims{0}, .q = 0.3}));
  try {
    reduce(Op::quantile, field, {.axes = Dims{2}, .q = 0.5});
  } catch (const Error& error) {
    std::printf("bad axis: %d\n", static_cast<int>(error.code()));
  }
}

void kernel() {
  const Runtime runtime(Settings::from_environment());
  const Kernel affine = runtime.compile(Recipe{
      .name = "affine",
      .language = Language::c,
      .source = "#include \"offset.h\"\ndouble affine(double x) { return SCALE * x + OFFSET; }\n",
      .headers = {{"offset.h", "#define OFFSET 0.5\n"}},
      .defines = {{"SCALE", "3"}},
      .options = {"-O1"},
      .entries = {"affine"}});
  std::printf("affine: %.9g\n", affine.function<double(double)>("affine")(4));
}

void store() {
  const std::string bytes = Store().get_or_create("myjit-2.1", std::string("an\0identity", 11),
                                                  [] { return std::string("\1\0\2", 3); });
  std::printf("stored:");
  for (const char byte : bytes) std::printf(" %d", byte);
  std::printf("\n");
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string part = argc == 2 ? argv[1] : "";
  if (part == "reductions") reductions();
  if (part == "kernel") kernel();
  if (part == "store") store();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
