#pragma once

#include <gmock/gmock.h>

#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "kernkeep/kernkeep.h"
#include "support/scratch.hpp"

namespace kernkeep::test {

/// A runtime with an empty cache, and a place for errors.
class CApi : public testing::Test {
 protected:
  CApi() : runtime(make_runtime({})) {}
  ~CApi() override {
    for (kk_runtime* made : runtimes_) kk_runtime_free(made);
    kk_error_free(error);
  }

  /// Another runtime on the same cache.
  kk_runtime* make_runtime(kk_settings settings) {
    settings.size = sizeof settings;
    settings.ignore_environment = 1;
    if (!settings.cache_dir) settings.cache_dir = scratch.path().c_str();
    EXPECT_EQ(kk_runtime_create(&settings, &runtimes_.emplace_back(), nullptr), KK_OK);
    return runtimes_.back();
  }

  static kk_statistics statistics_of(const kk_runtime* of) {
    kk_statistics statistics{.size = sizeof statistics};
    EXPECT_EQ(kk_runtime_statistics(of, &statistics, nullptr), KK_OK);
    return statistics;
  }

  /// Stands in for KK_VIEW, which is for C only.
  kk_view* view(const void* data, kk_dtype type, std::vector<std::int64_t> shape) {
    const auto& kept = shapes_.emplace_back(std::move(shape));
    return &views_.emplace_back(
        kk_view{sizeof(kk_view), data, type, static_cast<int>(kept.size()), kept.data()});
  }

  testing::AssertionResult ok(kk_status status) const {
    if (status == KK_OK && !error) return testing::AssertionSuccess();
    return testing::AssertionFailure() << status << ": " << kk_error_message(error);
  }

  testing::AssertionResult fails(kk_status status, kk_status expected, const std::string& words) {
    const std::string message = kk_error_message(error);
    const bool agrees = status == expected && kk_error_status(error) == expected;
    kk_error_free(std::exchange(error, nullptr));
    if (agrees && message.find(words) != std::string::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << status << ": " << message;
  }

 private:
  std::vector<kk_runtime*> runtimes_;
  std::deque<std::vector<std::int64_t>> shapes_;
  std::deque<kk_view> views_;

 protected:
  Scratch scratch;
  kk_error* error = nullptr;
  kk_runtime* runtime;
};

}  // namespace kernkeep::test
