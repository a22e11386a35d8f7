#include "remote/examine.hpp"

#include <fmt/core.h>

#include "store/names.hpp"

namespace kernkeep::inline v1::remote {
namespace {

using Kind = Answer::Kind;

Answer examine_keys(const Keyring& keys) {
  std::string ids;
  for (const PublicKey& key : keys.trusted) ids += (ids.empty() ? "" : ", ") + key.id();
  return {.content = fmt::format(
              "trusts {}; {}", ids,
              keys.signer ? "signs with the first" : "has no signing key, and so writes nothing")};
}

Answer examine_reading(Bucket& bucket, const PublicKey& signer) {
  try {
    const auto start = os::Clock::now();
    bucket.get(fmt::format("{}/{}", signer.id(), store::new_token().hex()));
    return {.content = fmt::format("{} answers in {:.0f} ms (it is {})", bucket.address().url,
                                   1000 * os::seconds_since(start), bucket.describe())};
  } catch (const Trouble& trouble) {
    return {trouble.kind == Trouble::Kind::denied ? Kind::warning : Kind::problem, trouble.what()};
  }
}

Answer examine_writing(Bucket& bucket, const PublicKey& signer) {
  const std::string& url = bucket.address().url;
  if (bucket.address().is_mirror()) {
    return {
        .kind = Kind::warning,
        .content = fmt::format("nothing is written, since the first remote, {}, is a mirror", url),
        .causes = {"put an s3:// address first in KERNKEEP_REMOTE"}};
  }
  try {
    const auto write = [&](const Expected& expected) {
      return bucket.put(signer.id() + "/probe", store::new_token().hex(), expected);
    };
    const Expected first = write(Expected::anything()).value_or(Expected::anything());
    if (write(first) && !write(first) && !write(Expected::nothing())) {
      return {.content = url + " can be written, and honours conditional writes"};
    }
    return {.kind = Kind::warning,
            .content = url +
                       " does not honour conditional writes, so machines that want an entry "
                       "at the same moment may each compile it",
            .causes = {"use a server that supports If-None-Match and If-Match on PUT"}};
  } catch (const Trouble& trouble) {
    return {Kind::problem, trouble.what()};
  }
}

}  // namespace

std::vector<Answer> examine(Remotes& remotes) {
  const Keyring& keys = remotes.keys();
  std::vector<Answer> findings{examine_keys(keys)};
  for (Bucket& bucket : remotes.buckets()) {
    findings.push_back(examine_reading(bucket, keys.trusted.front()));
    if (keys.signer && &bucket == &remotes.buckets().front() &&
        findings.back().kind != Kind::problem) {
      findings.push_back(examine_writing(bucket, keys.signer->public_key()));
    }
  }
  return findings;
}

}  // namespace kernkeep::inline v1::remote
