#include "cachekey/identity.hpp"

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

void put_field(std::string& out, Tag tag, const auto&... texts) {
  out.push_back(static_cast<char>(tag));
  (put_text(out, texts), ...);
}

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

std::string encode_identity(const Recipe& recipe, Target target) {
  std::string out;
  out.reserve(recipe.source.size() + 256);
  out.append(magic);
  put_field(out, Tag::name, recipe.name);
  put_field(out, Tag::language, recipe.language == Language::c ? "c" : "c++");
  put_field(out, Tag::target, name_of(target));
  put_field(out, Tag::source, recipe.source);
  for (const auto& [name, text] : recipe.headers) put_field(out, Tag::header, name, text);
  for (const auto& [name, value] : recipe.defines) put_field(out, Tag::define, name, value);
  for (const std::string& option : recipe.options) put_field(out, Tag::option, option);
  for (const std::string& entry : recipe.entries) put_field(out, Tag::entry, entry);
  return out;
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
