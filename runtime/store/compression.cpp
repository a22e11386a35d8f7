#include "store/compression.hpp"

#include <zstd.h>

#include <memory>

#include "store/entry.hpp"

namespace kernkeep::inline v1::store {
namespace {

/// A smaller file takes one block of the disk, and one read, in any case.
constexpr std::size_t least_to_compress = 4096;
/// A block of a frame takes at least 4 bytes, and gives at most 128 KiB.
constexpr std::uint64_t highest_ratio = 32768;

}  // namespace

std::string compress_if_it_pays(std::string_view payload) {
  if (payload.size() < least_to_compress || payload.size() > largest_entry) return {};
  // It must save an eighth, or zstd runs out of room. Pages that it does not reach cost nothing.
  const std::size_t room = payload.size() - payload.size() / 8;
  const auto frame = std::make_unique_for_overwrite<char[]>(room);
  const std::size_t size =
      ZSTD_compress(frame.get(), room, payload.data(), payload.size(), ZSTD_CLEVEL_DEFAULT);
  return ZSTD_isError(size) != 0 ? std::string() : std::string(frame.get(), size);
}

std::string decompress(std::string_view frame) {
  const std::uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > largest_entry || size > frame.size() * highest_ratio)
    throw Damage("its compressed payload has an impossible length");
  std::string payload(size, '\0');
  if (ZSTD_decompress(payload.data(), size, frame.data(), frame.size()) != size)
    throw Damage("its compressed payload cannot be unpacked");
  return payload;
}

}  // namespace kernkeep::inline v1::store
