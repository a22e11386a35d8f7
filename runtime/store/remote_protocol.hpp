#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "os/clock.hpp"
#include "os/descriptor.hpp"

// What a host and its kernkeep-remote say to each other. The host starts that helper with a
// greeting, and then hands it one end of a new socket for each session. There each question, a Verb
// and its texts, gets a list of Answers. An empty message means that the helper is still at work.
namespace kernkeep::inline v1::store {

/// The first text of the greeting. Then come `remote`, `signing_key`, `trusted_keys` and
/// `remote_timeout_seconds` of the Settings, and the directory that relative paths start from.
inline constexpr std::string_view remote_protocol = "kernkeep-remote-1";

/// A "name" is that of an entry below a cache directory: `<space>/<file>`.
enum class Verb : std::uint8_t {
  /// The cache directory, and whether it is shared ("1"). Outages are noted there.
  begin,
  /// Names. For each, an `entry` or `nothing`.
  find,
  /// A name, our ClaimRecord, the path of our local claim if any, and the thread's id. An `entry`;
  /// a `claim` to wait for; or `nothing`, and then the entry is the caller's to build.
  claim,
  /// A name, its entry, and whether that replaces a sound one ("1"). Starts the upload.
  publish,
  /// A name whose claim ends with no entry.
  release,
  /// Waits for the uploads. For each, `uploaded`, `entry` if one was there already, or `nothing`.
  flush,
  /// An `entry`, with no content, or a `claim` for each object of a trusted signer.
  list,
  /// Tries every remote. Each Answer is a finding, with any advice as its cause.
  examine,
  /// A new secret key and its public key, as the contents of two Answers.
  keygen,
  /// The bytes of a bundle. The content is its signature.
  sign,
  /// The bytes of a bundle, and its signature. The content is the trusted key that made that.
  check,
};

struct Answer {
  enum class Kind : std::uint8_t {
    nothing,
    entry,  ///< `content` is an entry that a trusted key has signed.
    claim,  ///< `content` is the ClaimRecord of a living holder.
    uploaded,
    warning,
    problem,
    refusal,  ///< The only Answer, if the settings are wrong. `content` says how.
  };

  Kind kind = Kind::nothing;
  std::string content{};
  std::string name{};
  /// The remote, and the signer's folder there.
  std::string place{};
  /// In a list: the object's size, and when it was written, in seconds since 1970.
  std::uint64_t size = 0;
  std::uint64_t written = 0;
  /// What has just gone wrong.
  std::vector<std::string> faults{};
  /// A line for each other remote that gave no entry.
  std::vector<std::string> causes{};
};

using Texts = std::vector<std::string_view>;

std::string pack(const Texts& texts);
/// Views into `packed`.
Texts unpack(std::string_view packed);

std::string pack_answers(std::span<const Answer> answers);
std::vector<Answer> unpack_answers(std::string_view packed);

/// Messages over a socket, each a 64-bit length and then its bytes. It raises no signal.
class Channel {
 public:
  /// Called every 50 ms of silence, with the length of that. False gives up.
  using Patience = std::function<bool(os::Clock::duration)>;

  Channel(int socket, Patience patience) noexcept
      : socket_(socket), patience_(std::move(patience)) {}

  /// False, or nothing, if the other end has gone or patience has run out.
  bool send(std::string_view message) const;
  std::optional<std::string> receive() const;

 private:
  bool transfer(short event, std::size_t size,
                const std::function<long(std::size_t done)>& step) const;

  int socket_;
  Patience patience_;
};

/// Passes a descriptor in one step, so threads and processes may share `socket`. Never waits.
bool send_descriptor(int socket, const os::Descriptor& descriptor);
/// Waits for one. Nothing once the other end has gone; an empty one if it was lost on the way.
std::optional<os::Descriptor> receive_descriptor(int socket);

}  // namespace kernkeep::inline v1::store
