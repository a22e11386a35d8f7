#include "remote/http.hpp"

#include <curl/curl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <future>
#include <thread>
#include <utility>

#include "os/call.hpp"
#include "os/host.hpp"
#include "remote/keys.hpp"

namespace kernkeep::inline v1::remote {
namespace {

using Failure = HttpReply::Failure;

constexpr std::uint64_t first_bound = 16 << 10;
/// libcurl keeps every header and trailer, and not every release bounds them.
constexpr std::size_t most_header_bytes = 256 << 10;
constexpr std::int64_t slowest_bytes_per_second = 16 << 10;
constexpr long most_idle_connections = 64;

/// The libcurl of a wheel knows only the place that its builder had.
std::string system_ca_bundle() {
  if (std::string chosen = os::setting("SSL_CERT_FILE"); !chosen.empty()) return chosen;
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (::access(path, R_OK) == 0) return path;
  }
  return "";
}

Failure failure_of(CURLcode code) {
  switch (code) {
    case CURLE_OK:
      return Failure::none;
    case CURLE_OPERATION_TIMEDOUT:
      return Failure::timed_out;
    case CURLE_GOT_NOTHING:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_SSL_CONNECT_ERROR:
      return Failure::broken;
    default:
      return Failure::lasting;
  }
}

}  // namespace

/// The caller's thread makes and destroys it, and in between it belongs to the loop's.
class Http::Transfer {
 public:
  explicit Transfer(const HttpRequest& request) : request_(&request) {
    if (!easy_) throw std::bad_alloc();
    set(CURLOPT_URL, request.url.c_str());
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_WRITEFUNCTION, &Transfer::write);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_HEADERFUNCTION, &Transfer::count_header);
    set(CURLOPT_USERAGENT, "kernkeep");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_QUICK_EXIT, 1L);  // Or giving up would wait for a silent name server.
    const std::string bundle = request.ca_bundle.empty() ? system_ca_bundle() : request.ca_bundle;
    if (!bundle.empty()) {
      set(CURLOPT_CAINFO, bundle.c_str());
      // With a directory too, libcurl would parse the bundle again for each connection.
      set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
    }
    for (const std::string& header : request.headers) add_header(header);
    if (request.body) {
      set(CURLOPT_CUSTOMREQUEST, "PUT");
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body->size()));
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): its size is set above.
      set(CURLOPT_POSTFIELDS, request.body->data());
      add_header("Content-Type: application/octet-stream");
    }
    if (!request.credentials.id.empty()) sign();
    set(CURLOPT_HTTPHEADER, headers_);
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() {
    ::curl_easy_cleanup(easy_);
    ::curl_slist_free_all(headers_);
  }

  CURL* easy() const noexcept { return easy_; }
  std::future<HttpReply> reply() { return promise_.get_future(); }

  bool is_overdue(std::chrono::seconds timeout) {
    curl_off_t sent = 0;
    ::curl_easy_getinfo(easy_, CURLINFO_SIZE_UPLOAD_T, &sent);
    const std::int64_t moved = sent + static_cast<std::int64_t>(reply_.body.size());
    const auto now = os::Clock::now();
    if (std::exchange(moved_, moved) != moved) last_move_ = now;
    // The last megabytes of an upload leave the socket's buffer unseen.
    const std::chrono::milliseconds draining(std::min<std::int64_t>(sent, 4 << 20) / 128);
    return now - last_move_ > timeout + draining ||
           now - start_ > timeout + std::chrono::seconds(moved / slowest_bytes_per_second);
  }

  /// The Transfer may be gone as soon as this returns.
  void finish(CURLM* multi, CURLcode code, std::chrono::seconds timeout) {
    reply_.failure = is_cut_ ? Failure::none : failure_of(code);
    // Not libcurl's longer message, which can hold the password of a proxy.
    reply_.error = reply_.failure == Failure::timed_out
                       ? fmt::format("no answer in {} s", timeout.count())
                       : ::curl_easy_strerror(code);
    if (header_bytes_ > most_header_bytes) reply_.error = "its headers are longer than 256 KiB";
    reply_.status = status();
    reply_.etag = header("ETag");
    reply_.bucket_region = header("x-amz-bucket-region");
    const std::time_t now = ::curl_getdate(header("Date").c_str(), nullptr);
    const std::time_t written = ::curl_getdate(header("Last-Modified").c_str(), nullptr);
    if (now > 0 && written > 0) reply_.age = std::chrono::seconds(now - written);
    ::curl_multi_remove_handle(multi, easy_);
    std::promise<HttpReply> promise = std::move(promise_);
    promise.set_value(std::move(reply_));
  }

 private:
  void set(CURLoption option, auto value) { ::curl_easy_setopt(easy_, option, value); }

  void add_header(const std::string& header) {
    curl_slist* const longer = ::curl_slist_append(headers_, header.c_str());
    if (!longer) throw std::bad_alloc();
    headers_ = longer;
  }

  /// libcurl 7 adds neither of the two headers.
  void sign() {
    const Credentials& keys = request_->credentials;
    set(CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:s3", request_->region).c_str());
    set(CURLOPT_USERNAME, keys.id.c_str());
    set(CURLOPT_PASSWORD, keys.secret.c_str());
    add_header("x-amz-content-sha256: " + sha256_of(request_->body.value_or("")));
    if (!keys.token.empty()) add_header("x-amz-security-token: " + keys.token);
  }

  long status() const {
    long code = 0;
    ::curl_easy_getinfo(easy_, CURLINFO_RESPONSE_CODE, &code);
    return code;
  }

  /// Empty unless it could safely be sent back.
  std::string header(const char* name) const {
    curl_header* found = nullptr;
    if (::curl_easy_header(easy_, name, 0, CURLH_HEADER, -1, &found) != CURLHE_OK) return "";
    const std::string value = found->value;
    return std::ranges::all_of(value, [](char c) { return c >= ' ' && c <= '~'; }) ? value : "";
  }

  static std::size_t write(char* bytes, std::size_t, std::size_t count, void* self) noexcept {
    Transfer& transfer = *static_cast<Transfer*>(self);
    const bool kept = os::best_effort([&] { transfer.append({bytes, count}); });
    return kept && !transfer.is_cut_ ? count : 0;
  }

  static std::size_t count_header(char*, std::size_t, std::size_t count, void* self) noexcept {
    Transfer& transfer = *static_cast<Transfer*>(self);
    transfer.header_bytes_ += count;
    return transfer.header_bytes_ <= most_header_bytes ? count : 0;
  }

  void append(std::string_view bytes) {
    reply_.body.append(bytes);
    if (reply_.body.size() <= first_bound) return;
    if (!bound_) bound_ = status() == 200 && request_->bound ? request_->bound(reply_.body) : 0;
    is_cut_ = reply_.body.size() > *bound_;
  }

  const HttpRequest* request_;
  CURL* easy_ = ::curl_easy_init();
  curl_slist* headers_ = nullptr;
  HttpReply reply_;
  std::promise<HttpReply> promise_;
  std::optional<std::uint64_t> bound_;
  bool is_cut_ = false;
  std::size_t header_bytes_ = 0;
  std::int64_t moved_ = -1;
  os::Clock::time_point start_;
  os::Clock::time_point last_move_;

  friend class Http;
};

Http::Http(std::chrono::seconds timeout) : timeout_(timeout), multi_(::curl_multi_init()) {
  if (!multi_) throw std::bad_alloc();
  ::curl_multi_setopt(multi_, CURLMOPT_MAXCONNECTS, most_idle_connections);
  std::thread([this] { run(); }).detach();
}

HttpReply Http::perform(const HttpRequest& request) {
  Transfer transfer(request);
  std::future<HttpReply> reply = transfer.reply();
  {
    const std::scoped_lock lock(mutex_);
    queued_.push_back(&transfer);
  }
  ::curl_multi_wakeup(multi_);
  return reply.get();
}

void Http::run() {
  std::vector<Transfer*> running;
  for (;;) {
    {
      const std::scoped_lock lock(mutex_);
      for (Transfer* transfer : std::exchange(queued_, {})) {
        transfer->start_ = os::Clock::now();
        ::curl_multi_add_handle(multi_, transfer->easy());
        running.push_back(transfer);
      }
    }
    int count = 0;
    ::curl_multi_perform(multi_, &count);
    while (const CURLMsg* const message = ::curl_multi_info_read(multi_, &count)) {
      const auto done = std::ranges::find(running, message->easy_handle, &Transfer::easy);
      (*done)->finish(multi_, message->data.result, timeout_);
      running.erase(done);
    }
    std::erase_if(running, [&](Transfer* transfer) {
      if (!transfer->is_overdue(timeout_)) return false;
      transfer->finish(multi_, CURLE_OPERATION_TIMEDOUT, timeout_);
      return true;
    });
    ::curl_multi_poll(multi_, nullptr, 0, running.empty() ? 3'600'000 : 100, nullptr);
  }
}

std::string percent_encoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = std::isalnum(byte) != 0 || c == '-' || c == '.' || c == '_' || c == '~' ||
                       kept.find(c) != std::string_view::npos;
    encoded += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

}  // namespace kernkeep::inline v1::remote
