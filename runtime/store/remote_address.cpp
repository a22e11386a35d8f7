#include "store/remote_address.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cachekey/text.hpp"

namespace kernkeep::inline v1::store {
namespace {

constexpr std::array<std::string_view, 3> schemes = {"s3", "https", "http"};

/// Empty if it is not one of `schemes`.
std::string_view scheme_of(std::string_view url) {
  const std::size_t end = url.find("://");
  const auto known =
      end == std::string_view::npos ? std::nullopt : find_name(url.substr(0, end), schemes);
  return known ? schemes[*known] : "";
}

std::string_view after_scheme(std::string_view url) {
  url.remove_prefix(url.find("://") + 3);
  while (url.ends_with('/')) url.remove_suffix(1);
  return url;
}

RemoteAddress bucket_address(std::string_view url) {
  if (url.find('?') != std::string_view::npos) {
    throw bad_input("KERNKEEP_REMOTE takes no query; set AWS_ENDPOINT_URL and AWS_REGION");
  }
  const std::vector<std::string> parts = pieces_of(after_scheme(url), '/');
  constexpr std::string_view allowed =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-";
  if (parts.empty() || parts[0].empty() || parts[0].starts_with('.') ||
      parts[0].find_first_not_of(allowed) != std::string::npos) {
    throw bad_input("KERNKEEP_REMOTE has no bucket's name after s3://");
  }
  RemoteAddress address{"s3://" + parts[0], parts[0]};
  for (std::size_t i = 1; i < parts.size(); ++i) {
    // An empty part is most likely an unset variable, and could make two jobs share a prefix.
    if (parts[i].empty() || parts[i] == "." || parts[i] == "..") {
      throw bad_input("KERNKEEP_REMOTE has {} as a part of a prefix", quote(parts[i]));
    }
    address.url += '/' + parts[i];
    address.prefix += parts[i] + '/';
  }
  return address;
}

}  // namespace

std::string web_address(std::string_view text, std::string_view what) {
  const std::string_view scheme = scheme_of(text);
  if (!scheme.starts_with("http")) throw bad_input("{} does not start with https://", what);
  const std::string_view rest = after_scheme(text);
  if (rest.empty() || rest.starts_with('/')) throw bad_input("{} names no host", what);
  if (rest.find_first_of("@?#") != std::string_view::npos) {
    throw bad_input("{} has a user, a password or a query, which it cannot take", what);
  }
  if (std::ranges::any_of(rest, [](unsigned char c) { return c <= ' '; })) {
    throw bad_input("{} has a blank or a control character in it", what);
  }
  return fmt::format("{}://{}", scheme, rest);
}

std::vector<RemoteAddress> remote_addresses(const Settings& settings) {
  std::string list = settings.remote;
  std::ranges::replace_if(list, [](unsigned char c) { return c <= ' '; }, ',');
  std::vector<RemoteAddress> addresses;
  for (const std::string& url : pieces_of(list, ',')) {
    if (url.empty()) continue;
    if (scheme_of(url).empty()) {
      throw bad_input(
          "KERNKEEP_REMOTE has something other than s3://bucket/prefix or an https:// address; a "
          "directory goes in KERNKEEP_PATH");
    }
    if (url.find("://") != url.rfind("://")) {
      throw bad_input("KERNKEEP_REMOTE needs a comma between two addresses");
    }
    addresses.push_back(scheme_of(url) == "s3"
                            ? bucket_address(url)
                            : RemoteAddress{web_address(url, "KERNKEEP_REMOTE")});
  }
  if (!addresses.empty() && trim(settings.signing_key).empty() &&
      trim(settings.trusted_keys).empty()) {
    throw bad_input(
        "KERNKEEP_REMOTE is set, but no key is trusted. Set KERNKEEP_TRUSTED_KEYS to the writers' "
        ".pub files; or, to write, run `kernkeep keygen NAME` and set "
        "KERNKEEP_SIGNING_KEY=NAME.key");
  }
  return addresses;
}

}  // namespace kernkeep::inline v1::store
