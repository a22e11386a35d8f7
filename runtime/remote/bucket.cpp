#include "remote/bucket.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <thread>
#include <utility>

#include "cachekey/text.hpp"
#include "os/host.hpp"

namespace kernkeep::inline v1::remote {
namespace {

using namespace std::chrono_literals;

constexpr int most_tries = 4;
constexpr auto first_retry_pause = 40ms;
/// Credentials are renewed this long before they expire, even by a clock that is a little slow.
constexpr auto renewal_margin = 5min;
constexpr auto shortest_renewal = 30s;
constexpr auto pause_after_refused_write = 1min;
constexpr std::uint64_t largest_page = 8 << 20;
constexpr std::size_t most_pages = 10'000;
constexpr std::size_t most_listed = 10'000'000;

/// What is between the next such tags, which it takes off the front of `xml`. S3's replies are so
/// plain that this serves as their parser.
std::optional<std::string_view> take_element(std::string_view& xml, std::string_view tag) {
  const std::size_t start = xml.find(fmt::format("<{}>", tag));
  const std::size_t end = xml.find(fmt::format("</{}>", tag), start);
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view inside = xml.substr(0, end).substr(start + tag.size() + 2);
  xml.remove_prefix(end);
  return inside;
}

std::string element_text(std::string_view xml, std::string_view tag) {
  constexpr std::pair<std::string_view, char> entities[] = {
      {"&amp;", '&'}, {"&lt;", '<'},    {"&gt;", '>'},  {"&quot;", '"'},
      {"&#34;", '"'}, {"&apos;", '\''}, {"&#39;", '\''}};
  std::string text;
  for (std::string_view rest = take_element(xml, tag).value_or(""); !rest.empty();) {
    const auto* const entity = std::ranges::find_if(
        entities, [&](const auto& each) { return rest.starts_with(each.first); });
    const bool is_plain = entity == std::end(entities);
    text += is_plain ? rest.front() : entity->second;
    rest.remove_prefix(is_plain ? 1 : entity->first.size());
  }
  return text;
}

/// Such as NoSuchKey. The rest of an error is never shown, since S3 repeats the request in it.
std::string error_code(const HttpReply& reply) {
  std::string code = reply.status < 300 ? "" : element_text(reply.body, "Code");
  const bool is_word = std::ranges::all_of(code, [](unsigned char c) { return std::isalpha(c); });
  return is_word && code.size() <= 40 ? code : "";
}

bool is_worth_repeating(const HttpReply& reply) {
  if (reply.failure != HttpReply::Failure::none) return reply.failure == HttpReply::Failure::broken;
  // 409 is how S3 answers one of two conditional writes that race.
  return reply.status == 408 || reply.status == 409 || reply.status == 429 ||
         (reply.status >= 500 && reply.status != 501);
}

/// Whether it concerns this request, and not the server, the bucket or the credentials.
bool is_answer(const HttpReply& reply) {
  if (reply.failure != HttpReply::Failure::none) return false;
  const std::string code = error_code(reply);
  if (reply.status == 403) return code.empty() || code == "AccessDenied";
  if (reply.status == 404) return code != "NoSuchBucket";
  return reply.status / 100 == 2 || reply.status == 405 || reply.status == 412 ||
         reply.status == 413 || reply.status == 501;
}

}  // namespace

Bucket::Bucket(store::RemoteAddress address, Http& http)
    : address_(std::move(address)),
      http_(&http),
      aws_(address_.is_mirror() ? AwsSettings{} : AwsSettings::read()),
      health_(address_.url, address_.is_mirror() ? address_.url : aws_.bucket_url(address_.bucket),
              [this] { return probe(); }) {}

std::string Bucket::describe() {
  if (address_.is_mirror()) return "a mirror";
  const std::scoped_lock lock(mutex_);
  return fmt::format("at {} in {}, with credentials from {}", aws_.bucket_url(address_.bucket),
                     aws_.region, aws_.origin);
}

std::string Bucket::path_of(std::string_view name) const {
  return '/' + percent_encoded(address_.prefix + std::string(name), "/");
}

bool Bucket::needs_credentials() const {
  if (!fetched_credentials_) return true;
  return credentials_.expiry && *credentials_.expiry < os::WallClock::now() + renewal_margin &&
         os::Clock::now() > *fetched_credentials_ + shortest_renewal;
}

HttpReply Bucket::send_once(HttpRequest request) {
  if (address_.is_mirror()) {
    request.url.insert(0, address_.url);
    return http_->perform(request);
  }
  std::unique_lock lock(mutex_);
  if (needs_credentials()) {
    try {
      credentials_ = aws_.credentials();
      credentials_error_.clear();
    } catch (const std::exception& error) {
      credentials_error_ = error.what();
    }
    fetched_credentials_ = os::Clock::now();
  }
  if (!credentials_error_.empty()) return {HttpReply::Failure::lasting, credentials_error_};
  request.url.insert(0, aws_.bucket_url(address_.bucket));
  request.credentials = credentials_;
  request.region = aws_.region;
  request.ca_bundle = aws_.ca_bundle;
  lock.unlock();
  return http_->perform(request);
}

/// S3 says where a bucket is, so the readers of a public one need not know.
bool Bucket::follow_region(const HttpReply& reply) {
  if ((reply.status != 301 && reply.status != 400) || !is_region(reply.bucket_region)) return false;
  const std::scoped_lock lock(mutex_);
  aws_.region = reply.bucket_region;
  return true;
}

HttpReply Bucket::send(const HttpRequest& request) {
  const auto start = os::Clock::now();
  for (int tries = 1;; ++tries) {
    health_.require();
    HttpReply reply = send_once(request);
    if (is_answer(reply)) {
      health_.note_answer();
      return reply;
    }
    const bool may_repeat = tries < most_tries && os::Clock::now() - start < http_->timeout();
    if (may_repeat && follow_region(reply)) continue;
    if (may_repeat && is_worth_repeating(reply)) {
      const auto half = first_retry_pause * (1 << tries) / 4;
      std::this_thread::sleep_for(half + half * (os::random_bits() % 1024) / 1024);
      continue;
    }
    // One request that is throttled among others that succeed is no outage.
    const bool is_alone = is_worth_repeating(reply) && health_.has_answered_since(start);
    const bool is_news = is_alone || health_.note_outage(os::Clock::now() - start);
    throw Trouble(is_news ? Trouble::Kind::outage : Trouble::Kind::known,
                  complaint(reply, request.body ? "written" : "read"));
  }
}

bool Bucket::probe() {
  if (!address_.is_mirror()) {
    AwsSettings fresh = AwsSettings::read();  // Someone may have renewed the credentials.
    const std::scoped_lock lock(mutex_);
    fresh.region = aws_.region;
    aws_ = std::move(fresh);
    fetched_credentials_.reset();
  }
  const HttpReply reply = send_once({path_of("probe")});
  return is_answer(reply) || follow_region(reply);
}

std::string Bucket::complaint(const HttpReply& reply, std::string_view action) {
  std::string why = reply.error;
  if (reply.failure == HttpReply::Failure::none) {
    const std::string code = error_code(reply);
    why = fmt::format("it answered {}{}{}", reply.status, code.empty() ? "" : " ", code);
    if (reply.status == 403 && is_answer(reply) && action == "read") {
      why += ", as S3 also does for a missing entry unless s3:ListBucket is allowed";
    }
  }
  return fmt::format("{} cannot be {}: {} (it is {})", address_.url, action, why, describe());
}

std::optional<HttpReply> Bucket::get(std::string_view name,
                                     const std::function<std::uint64_t(std::string_view)>& bound) {
  HttpReply reply = send({.url = path_of(name), .bound = bound});
  if (reply.status == 404) return std::nullopt;
  if (reply.status != 200) throw Trouble(Trouble::Kind::denied, complaint(reply, "read"));
  return reply;
}

std::optional<Expected> Bucket::put(std::string_view name, std::string_view bytes,
                                    Expected expected, bool may_be_cached) {
  if (os::Clock::now() < refuses_writes_until_.load()) {
    throw Trouble(Trouble::Kind::known, address_.url + " refused a write a moment ago");
  }
  if (refuses_conditions_) expected = Expected::anything();
  HttpRequest request{path_of(name), bytes};
  if (!expected.header.empty()) request.headers.push_back(expected.header);
  if (!may_be_cached) request.headers.emplace_back("Cache-Control: no-store");
  const HttpReply reply = send(request);
  if (reply.status / 100 == 2) return Expected::version(reply.etag);
  if (!expected.header.empty()) {
    if (reply.status == 412 || reply.status == 404) return std::nullopt;
    if (reply.status == 501) {
      refuses_conditions_ = true;
      return put(name, bytes, expected, may_be_cached);
    }
  }
  if (reply.status != 413) refuses_writes_until_ = os::Clock::now() + pause_after_refused_write;
  throw Trouble(Trouble::Kind::denied, complaint(reply, "written"));
}

std::vector<Bucket::Listed> Bucket::list(std::string_view folder) {
  const std::string prefix = address_.prefix + std::string(folder);
  std::vector<Listed> objects;
  std::string token;
  for (std::size_t page = 0; page < most_pages; ++page) {
    // In sorted order, since libcurl 7 signs a query as it is.
    const HttpReply reply =
        send({.url = fmt::format(
                  "/?{}list-type=2&prefix={}",
                  token.empty() ? "" : "continuation-token=" + percent_encoded(token) + '&',
                  percent_encoded(prefix)),
              .bound = [](std::string_view) { return largest_page; }});
    if (reply.status != 200) throw Trouble(Trouble::Kind::denied, complaint(reply, "listed"));
    if (reply.body.find("</ListBucketResult>") == std::string::npos) break;
    std::string_view rest = reply.body;
    while (const auto contents = take_element(rest, "Contents")) {
      const std::string key = element_text(*contents, "Key");
      if (!key.starts_with(prefix)) continue;
      Listed& object = objects.emplace_back(Listed{key.substr(prefix.size())});
      object.size = number_in<std::uint64_t>(element_text(*contents, "Size")).value_or(0);
      object.written =
          parse_timestamp(element_text(*contents, "LastModified")).value_or(object.written);
    }
    if (element_text(reply.body, "IsTruncated") != "true") return objects;
    const std::string last =
        std::exchange(token, element_text(reply.body, "NextContinuationToken"));
    if (token.empty() || token == last || objects.size() > most_listed) break;
  }
  throw Trouble(Trouble::Kind::denied,
                address_.url + " cannot be listed: its reply is not a whole list, or has no end");
}

}  // namespace kernkeep::inline v1::remote
