#include "remote/seal.hpp"

#include <fmt/core.h>

#include "cachekey/bytes.hpp"
#include "store/entry.hpp"

namespace kernkeep::inline v1::remote {
namespace {

constexpr std::string_view seal_magic = "KKSEALD\n";
constexpr std::uint32_t seal_version = 1;
constexpr std::size_t signed_size = seal_size - signature_size;

}  // namespace

std::string make_seal(const SecretKey& key, Sealed kind, std::string_view name,
                      std::string_view content) {
  std::string seal(seal_magic);
  put_integer(seal, seal_version);
  put_integer(seal, static_cast<std::uint32_t>(kind));
  put_integer<std::uint64_t>(seal, content.size());
  seal += digest_of(content);
  return seal + key.sign(seal + std::string(name));
}

Seal::Seal(const PublicKey& key, std::string_view name, std::string_view start) {
  if (start.size() < seal_size || !start.starts_with(seal_magic)) {
    throw BrokenSeal("it is not signed");
  }
  const std::string_view fields = start.substr(0, signed_size);
  if (!key.has_signed(std::string(fields).append(name),
                      start.substr(signed_size, signature_size))) {
    throw BrokenSeal("it was not signed by that key under that name");
  }
  ByteReader reader(fields.substr(seal_magic.size()));
  const std::uint32_t version = *reader.integer<std::uint32_t>();
  const std::uint32_t kind = *reader.integer<std::uint32_t>();
  if (version != seal_version || kind > static_cast<std::uint32_t>(Sealed::bundle)) {
    throw BrokenSeal("it has a format that this release does not read");
  }
  kind_ = static_cast<Sealed>(kind);
  content_size_ = *reader.integer<std::uint64_t>();
  digest_ = reader.rest();
  if (kind_ != Sealed::bundle && content_size_ > store::largest_entry) {
    throw BrokenSeal("it is longer than an entry can be");
  }
}

void Seal::check(std::string_view content) const {
  if (content.size() != content_size_) {
    throw BrokenSeal(fmt::format("it is {} than what was signed",
                                 content.size() < content_size_ ? "shorter" : "longer"));
  }
  if (digest_of(content) != digest_) throw BrokenSeal("it has been altered since it was signed");
}

}  // namespace kernkeep::inline v1::remote
