#include "store/remote_protocol.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cstring>

#include "cachekey/bytes.hpp"

namespace kernkeep::inline v1::store {
namespace {

constexpr int poll_milliseconds = 50;

void put_lines(std::string& out, const std::vector<std::string>& lines) {
  put_text(out, pack(Texts(lines.begin(), lines.end())));
}

std::vector<std::string> take_lines(ByteReader& reader) {
  const Texts lines = unpack(reader.text().value_or(""));
  return {lines.begin(), lines.end()};
}

/// One byte, with room for one descriptor.
struct Parcel {
  Parcel() noexcept {
    message.msg_iov = &data;
    message.msg_iovlen = 1;
    message.msg_control = control.data();
    message.msg_controllen = control.size();
  }
  Parcel(const Parcel&) = delete;
  Parcel& operator=(const Parcel&) = delete;
  ~Parcel() = default;

  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{};
};

}  // namespace

std::string pack(const Texts& texts) {
  std::string packed;
  for (const std::string_view text : texts) put_text(packed, text);
  return packed;
}

Texts unpack(std::string_view packed) {
  Texts texts;
  ByteReader reader(packed);
  while (const auto text = reader.text()) texts.push_back(*text);
  return texts;
}

std::string pack_answers(std::span<const Answer> answers) {
  std::string packed;
  put_integer<std::uint64_t>(packed, answers.size());
  for (const Answer& answer : answers) {
    put_integer(packed, static_cast<std::uint8_t>(answer.kind));
    put_text(packed, answer.content);
    put_text(packed, answer.name);
    put_text(packed, answer.place);
    put_integer(packed, answer.size);
    put_integer(packed, answer.written);
    put_lines(packed, answer.faults);
    put_lines(packed, answer.causes);
  }
  return packed;
}

std::vector<Answer> unpack_answers(std::string_view packed) {
  ByteReader reader(packed);
  std::vector<Answer> answers;
  const std::uint64_t count = reader.integer<std::uint64_t>().value_or(0);
  while (answers.size() < count && !reader.rest().empty()) {
    Answer& answer = answers.emplace_back();
    answer.kind = static_cast<Answer::Kind>(reader.integer<std::uint8_t>().value_or(0));
    answer.content = reader.text().value_or("");
    answer.name = reader.text().value_or("");
    answer.place = reader.text().value_or("");
    answer.size = reader.integer<std::uint64_t>().value_or(0);
    answer.written = reader.integer<std::uint64_t>().value_or(0);
    answer.faults = take_lines(reader);
    answer.causes = take_lines(reader);
  }
  return answers;
}

bool Channel::transfer(short event, std::size_t size,
                       const std::function<long(std::size_t)>& step) const {
  // Silence is counted in polls, so that a process which was suspended does not give up on waking.
  os::Clock::duration silence{};
  for (std::size_t done = 0; done < size;) {
    const long count = step(done);
    if (count > 0) {
      done += static_cast<std::size_t>(count);
      silence = {};
      continue;
    }
    if (count == 0 || (errno != EAGAIN && errno != EINTR)) return false;
    pollfd watched{socket_, event, 0};
    const auto start = os::Clock::now();
    if (::poll(&watched, 1, poll_milliseconds) > 0) continue;
    silence += std::min<os::Clock::duration>(os::Clock::now() - start,
                                             std::chrono::milliseconds(poll_milliseconds));
    if (!patience_(silence)) return false;
  }
  return true;
}

bool Channel::send(std::string_view message) const {
  const auto write = [&](std::string_view bytes) {
    return transfer(POLLOUT, bytes.size(), [&](std::size_t done) {
      return ::send(socket_, &bytes[done], bytes.size() - done, MSG_NOSIGNAL | MSG_DONTWAIT);
    });
  };
  std::string length;
  put_integer<std::uint64_t>(length, message.size());
  return write(length) && write(message);
}

std::optional<std::string> Channel::receive() const {
  std::string bytes;
  const auto read = [&](std::size_t size) {
    bytes.assign(size, '\0');
    return transfer(POLLIN, size, [&](std::size_t done) {
      return ::recv(socket_, &bytes[done], size - done, MSG_DONTWAIT);
    });
  };
  if (!read(sizeof(std::uint64_t)) || !read(*ByteReader(bytes).integer<std::uint64_t>())) {
    return std::nullopt;
  }
  return bytes;
}

bool send_descriptor(int socket, const os::Descriptor& descriptor) {
  Parcel parcel;
  cmsghdr* const header = CMSG_FIRSTHDR(&parcel.message);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  header->cmsg_len = CMSG_LEN(sizeof(int));
  const int number = descriptor.get();
  std::memcpy(CMSG_DATA(header), &number, sizeof number);
  return ::sendmsg(socket, &parcel.message, MSG_NOSIGNAL | MSG_DONTWAIT) == 1;
}

std::optional<os::Descriptor> receive_descriptor(int socket) {
  Parcel parcel;
  ssize_t count = -1;
  do {
    count = ::recvmsg(socket, &parcel.message, MSG_CMSG_CLOEXEC);
  } while (count < 0 && errno == EINTR);
  if (count <= 0) return std::nullopt;
  int number = -1;
  if (cmsghdr* const header = CMSG_FIRSTHDR(&parcel.message)) {
    std::memcpy(&number, CMSG_DATA(header), sizeof number);
  }
  return os::Descriptor(number);
}

}  // namespace kernkeep::inline v1::store
