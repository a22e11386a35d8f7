#include "cachekey/identity.hpp"

#include <bit>
#include <cstring>

#include "cachekey/bytes.hpp"
#include "cachekey/targets.hpp"

namespace kernkeep::inline v1 {
namespace {

constexpr std::string_view magic = "kernkeep-recipe-1\n";

// An empty list leaves no trace, so a field added later does not change the keys of today.
enum class Tag : char {
  name = 'N',
  language = 'L',
  target = 'T',
  source = 'S',
  header = 'H',
  define = 'D',
  option = 'O',
  entry = 'E',
};

static_assert(std::endian::native == std::endian::little, "lengths are copied as they are");

/// Counts every byte, and writes those that fit.
class FieldWriter {
 public:
  explicit FieldWriter(std::span<char> buffer) noexcept : buffer_(buffer) {}

  void bytes(const void* data, std::size_t count) noexcept {
    if (size_ + count <= buffer_.size()) std::memcpy(buffer_.data() + size_, data, count);
    size_ += count;
  }

  void field(Tag tag, const auto&... texts) noexcept {
    bytes(&tag, 1);
    (text(texts), ...);
  }

  std::size_t size() const noexcept { return size_; }

 private:
  void text(std::string_view value) noexcept {
    const std::uint64_t length = value.size();
    bytes(&length, sizeof length);
    bytes(value.data(), value.size());
  }

  std::span<char> buffer_;
  std::size_t size_ = 0;
};

/// A field that is cut short or unknown needs no check here: it cannot encode to the same bytes.
void read_field(ByteReader& reader, Tag tag, Identity& identity) {
  const auto next = [&] { return std::string(reader.text().value_or("")); };
  Recipe& recipe = identity.recipe;
  const std::string text = next();
  switch (tag) {
    case Tag::name:
      recipe.name = text;
      break;
    case Tag::language:
      recipe.language = text == "c" ? Language::c : Language::cxx;
      break;
    case Tag::target:
      for (const Target target : all_targets) {
        if (name_of(target) == text) identity.target = target;
      }
      break;
    case Tag::source:
      recipe.source = text;
      break;
    case Tag::header:
      recipe.headers[text] = next();
      break;
    case Tag::define:
      recipe.defines[text] = next();
      break;
    case Tag::option:
      recipe.options.push_back(text);
      break;
    case Tag::entry:
      recipe.entries.insert(text);
      break;
  }
}

}  // namespace

std::size_t encode_identity(const Recipe& recipe, Target target, std::span<char> buffer) noexcept {
  FieldWriter out(buffer);
  out.bytes(magic.data(), magic.size());
  out.field(Tag::name, recipe.name);
  out.field(Tag::language, recipe.language == Language::c ? "c" : "c++");
  out.field(Tag::target, name_of(target));
  out.field(Tag::source, recipe.source);
  for (const auto& [name, text] : recipe.headers) out.field(Tag::header, name, text);
  for (const auto& [name, value] : recipe.defines) out.field(Tag::define, name, value);
  for (const std::string& option : recipe.options) out.field(Tag::option, option);
  for (const std::string& entry : recipe.entries) out.field(Tag::entry, entry);
  return out.size();
}

std::string encode_identity(const Recipe& recipe, Target target) {
  std::string bytes(encode_identity(recipe, target, {}), '\0');
  encode_identity(recipe, target, bytes);
  return bytes;
}

std::optional<Identity> decode_identity(std::string_view bytes) {
  ByteReader reader(bytes);
  if (reader.take(magic.size()) != magic) return std::nullopt;
  Identity identity;
  while (const auto tag = reader.take(1)) read_field(reader, Tag{tag->front()}, identity);
  if (encode_identity(identity.recipe, identity.target) != bytes) return std::nullopt;
  return identity;
}

}  // namespace kernkeep::inline v1
