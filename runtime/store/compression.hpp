#pragma once

#include <string>
#include <string_view>

namespace kernkeep::inline v1::store {

/// `payload` as one zstd frame; empty if that would save too little to be worth unpacking.
std::string compress_if_it_pays(std::string_view payload);

/// Throws Damage unless `frame` is exactly one such frame.
std::string decompress(std::string_view frame);

}  // namespace kernkeep::inline v1::store
