// Real data: NIST's Statistical Reference Datasets, and output of the FESOM2 ocean model from the
// test files of UXarray. Neither is in this repository, and the tests skip without them.

#include <cmath>
#include <filesystem>
#include <iterator>
#include <sstream>

#include "reduce/checks.hpp"
#include "support/files.hpp"

namespace kernkeep::test {
namespace {

using enum DType;

constexpr const char* data_folder = KERNKEEP_SOURCE_DIR "/../shared/data";

template <class Base>
class NeedsData : public Base {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(data_folder)) GTEST_SKIP() << data_folder << " is absent";
  }

  static std::string read(const std::string& name) { return read_file(data_folder + ("/" + name)); }
};

class Nist : public NeedsData<LoopShapeTest> {
 protected:
  struct Dataset {
    Numbers values;
    double mean;
    double deviation;
  };

  static Dataset dataset(const std::string& name) {
    const std::string text = read("nist/" + name + ".dat");
    const auto after = [&](const std::string& label) {
      return std::stod(text.substr(text.find(':', text.find(label)) + 1));
    };
    std::istringstream values(text.substr(text.rfind("---") + 3));
    Dataset set{{std::istream_iterator<double>(values), {}},
                after("Sample Mean"),
                after("Sample Standard Deviation")};
    // Rounding these inputs to float64 moves the exact result away from the certified one.
    if (name == "NumAcc3") set.deviation = 0.1000000000349246;
    if (name == "NumAcc4") set.deviation = 0.10000000055879354;
    return set;
  }

  /// Long groups never take the loops for short ones, so there the values are dealt to 16 groups,
  /// each of which is held to the oracle's exact result.
  static void check_in_parts(const Numbers& values) {
    std::vector<Numbers> rows(16);
    const auto length = static_cast<std::size_t>(length_near(250));
    for (std::size_t i = 0; i < 16 * length; ++i)
      rows[i / length].push_back(values[i % values.size()]);
    Problem problem = arranged(rows);
    problem.options.ddof = 1;
    const auto results = results_of(common_ops, problem.input(), problem.options);
    const auto exact = predict(common_ops, problem);
    for (const int op : {1, 3}) {
      for (std::size_t row = 0; row < rows.size(); ++row) {
        const Expected& bounds = exact[op].elements[row];
        EXPECT_LT(std::abs(2 * results[op][row] / (bounds.low + bounds.high) - 1), 1e-13);
      }
    }
  }
};
KERNKEEP_IN_EVERY_LOOP_SHAPE(Nist);

TEST_P(Nist, MeansAndDeviationsHave13Digits) {
  for (const char* name :
       {"Lew", "Lottery", "Mavro", "Michelso", "NumAcc1", "NumAcc2", "NumAcc3", "NumAcc4"}) {
    SCOPED_TRACE(name);
    const Dataset set = dataset(name);
    if (length_near(std::ssize(set.values)) < std::ssize(set.values)) {
      check_in_parts(set.values);
      continue;
    }
    // A set that is too short for the loop shape is repeated, which `ddof` makes up for.
    std::vector<Numbers> rows(17);
    double repeats = 0;
    for (; std::ssize(rows[0]) < lengths_for(GetParam()).least; ++repeats) {
      for (Numbers& row : rows) row.insert(row.end(), set.values.begin(), set.values.end());
    }
    Random random(seed());
    for (std::size_t row = 1; row < rows.size(); ++row) random.shuffle(rows[row]);
    Problem problem = arranged(rows);
    problem.options.ddof = repeats;
    const auto results = results_of(common_ops, problem.input(), problem.options);
    for (const Number mean : results[1]) EXPECT_LT(std::abs(mean / set.mean - 1), 1e-13);
    for (const Number found : results[3]) EXPECT_LT(std::abs(found / set.deviation - 1), 1e-13);
  }
}

class Ocean : public NeedsData<testing::Test> {
 protected:
  static constexpr Index levels = 47;
  static constexpr Index nodes = 3140;

  /// The elements of a `.npy` file are its last bytes.
  static Field array(const std::string& name, DType type, const Dims& shape) {
    const std::string file = read("ocean/" + name + ".npy");
    const Field field({type, std::endian::little}, shape);
    const std::string elements = file.substr(file.size() - field.bytes().size());
    std::ranges::copy(std::as_bytes(std::span(elements)), field.bytes().begin());
    return field;
  }

  static Problem over_neighbours(const Field& values) {
    const Field offsets = array("offsets", int64, {nodes + 1});
    const Field indices = array("indices", int64, {152'430});
    Problem problem{values, {.groups = Groups(offsets.view(), indices.view())}};
    const Numbers ends = offsets.values();
    const Numbers all = indices.values();
    for (Index node = 0; node < nodes; ++node) {
      problem.members.emplace_back(all.begin() + static_cast<Index>(ends[node]),
                                   all.begin() + static_cast<Index>(ends[node + 1]));
    }
    return problem;
  }

  static void check_nine_reductions(Problem problem) {
    EXPECT_TRUE(agrees_with_oracle(
        {Op::mean, Op::sum, Op::min, Op::max, Op::ptp, Op::var, Op::std, Op::median}, problem));
    problem.options.q = 90.0;
    EXPECT_TRUE(agrees_with_oracle({Op::percentile}, problem));
    problem.options.q = 0.25;
    EXPECT_TRUE(agrees_with_oracle({Op::quantile}, problem));
  }
};

TEST_F(Ocean, TheFirstNeighbourhoodHasNumpysStatistics) {
  const Problem problem = over_neighbours(array("temperature", float64, {levels, nodes}));
  EXPECT_EQ(problem.options.groups->members(0).size(), 159U);
  const auto results = reduction_of(common_ops, problem.options).run(problem.input());
  EXPECT_DOUBLE_EQ(results[1].values<double>()[0], -1.614987432341556);
  EXPECT_DOUBLE_EQ(results[3].values<double>()[0], 0.020531925282265957);
  EXPECT_EQ(result_of(Op::median, problem.input(), problem.options)[0], -1.6131955379859964);
}

TEST_F(Ocean, NineReductionsOverNeighbourhoodsMatchTheOracle) {
  check_nine_reductions(over_neighbours(array("temperature", float64, {levels, nodes})));
}

TEST_F(Ocean, NineReductionsAlongEachAxisMatchTheOracle) {
  const Field temperature = array("temperature", float64, {levels, nodes});
  for (const Dims& axes : {Dims{0}, Dims{1}, Dims{0, 1}}) {
    check_nine_reductions({temperature, {.axes = axes}});
  }
}

TEST_F(Ocean, NanSkippingStatisticsOfNeighbourhoodsMatchTheOracle) {
  EXPECT_TRUE(agrees_with_oracle(
      {Op::nansum, Op::nanmean, Op::nanstd, Op::nanmin, Op::nanmax, Op::count, Op::nanmedian},
      over_neighbours(array("temperature_nan", float32, {levels, nodes}))));
}

TEST_F(Ocean, AreaWeightedMeansByLatitudeBandMatchTheOracle) {
  const Field band = array("band", int32, {nodes});
  Problem problem{array("temperature_nan", float32, {levels, nodes}),
                  {.groups = Groups::from_labels(band.view())},
                  Members(18)};
  const Numbers labels = band.values();
  for (Index node = 0; node < nodes; ++node) {
    problem.members.at(static_cast<std::size_t>(labels[node])).push_back(node);
  }
  const Numbers area = array("area", float64, {nodes}).values();
  Numbers areas;
  for (Index level = 0; level < levels; ++level)
    areas.insert(areas.end(), area.begin(), area.end());
  problem.weights = Field({}, {levels, nodes}, areas, {.steps = {0, 1}});
  EXPECT_TRUE(agrees_with_oracle({Op::nanmean}, problem));
  EXPECT_THAT(result_of(Op::nanmean, problem.input(), problem.options)[0], testing::IsNan());
}

}  // namespace
}  // namespace kernkeep::test
