#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cachekey/bytes.hpp"

// What the runtime and the worker say to each other: a Reply for each Request, each sent as a
// 64-bit length and then its bytes. The toolchain identity covers this file, so only the first
// field of a Reply has to stay as it is.
namespace kernkeep::inline v1::jit {

inline constexpr std::size_t length_size = sizeof(std::uint64_t);
inline constexpr std::uint64_t largest_message = std::uint64_t{1} << 32;

/// What one compile may use.
struct Limits {
  std::uint64_t seconds = 0;  ///< Of processor time, so that a loaded machine fails no compile.
  std::uint64_t bytes = 0;    ///< Of memory.
};

struct Request {
  Limits limits;
  std::string_view identity;
  /// If there are any, the answer is an IncludeRecord of these directories, and not an object.
  std::vector<std::string> include_directories{};
};

struct Reply {
  std::string_view toolchain;
  bool succeeded = false;
  std::string_view content;  ///< The object, or else why there is none.
  std::string_view warnings{};
};

/// A reply with no warnings has 0 or 1 in this place, as from a worker of any release.
inline constexpr std::uint8_t succeeded_with_warnings = 2;

/// How many bytes the message that starts with `received` still lacks, as far as can be told.
inline std::uint64_t missing_bytes(std::string_view received) {
  ByteReader reader(received);
  const auto length = reader.integer<std::uint64_t>();
  return length ? *length - reader.rest().size() : length_size - received.size();
}

inline std::string framed(std::string_view body) {
  std::string message;
  put_text(message, body);
  return message;
}

inline std::string encode(const Request& request) {
  std::string body;
  put_integer(body, request.limits.seconds);
  put_integer(body, request.limits.bytes);
  put_text(body, request.identity);
  for (const std::string& directory : request.include_directories) put_text(body, directory);
  return framed(body);
}

inline std::string encode(const Reply& reply) {
  std::string body;
  put_text(body, reply.toolchain);
  if (reply.warnings.empty()) {
    put_integer<std::uint8_t>(body, reply.succeeded ? 1 : 0);
  } else {
    put_integer(body, succeeded_with_warnings);
    put_text(body, reply.warnings);
  }
  return framed(body.append(reply.content));
}

/// These take a whole message, and give views into it.
inline Request decode_request(std::string_view message) {
  ByteReader reader(message.substr(length_size));
  Request request;
  request.limits.seconds = reader.integer<std::uint64_t>().value_or(0);
  request.limits.bytes = reader.integer<std::uint64_t>().value_or(0);
  request.identity = reader.text().value_or("");
  while (const auto directory = reader.text()) request.include_directories.emplace_back(*directory);
  return request;
}

inline Reply decode_reply(std::string_view message) {
  ByteReader reader(message.substr(length_size));
  Reply reply;
  reply.toolchain = reader.text().value_or("");
  const std::uint8_t state = reader.integer<std::uint8_t>().value_or(0);
  reply.succeeded = state != 0;
  if (state == succeeded_with_warnings) reply.warnings = reader.text().value_or("");
  reply.content = reader.rest();
  return reply;
}

}  // namespace kernkeep::inline v1::jit
