#include "command/cc/object_file.hpp"

#include "cachekey/key.hpp"
#include "command/cli/failure.hpp"
#include "command/cli/file.hpp"
#include "jit/check.hpp"

namespace kernkeep::inline v1::command::cc {
namespace {

constexpr std::string_view magic = "kernkeep-cc-object-1\n";

std::string key_line(std::string_view identity) { return Key::of(identity).hex() + '\n'; }

Identity read(InputFile file) {
  if (file.read(magic.size()) != magic) {
    throw Error(ErrorCode::invalid_argument,
                "only an object from `kernkeep-cc -c` can be linked; give its source instead");
  }
  const std::string key = file.read(key_line("").size());
  // The encoding adds a length to each text.
  const std::string identity = file.read_rest(2 * jit::largest_recipe);
  auto kernel = decode_identity(identity);
  if (!kernel || key != key_line(identity)) throw Error(ErrorCode::io, "the object is damaged");
  return std::move(*kernel);
}

}  // namespace

std::string encode_object_file(const Identity& kernel) {
  const std::string identity = encode_identity(kernel.recipe, kernel.target);
  return std::string(magic) + key_line(identity) + identity;
}

Identity read_object_file(const std::string& path) {
  return concerning(shown(path), [&] { return read(InputFile(path)); });
}

}  // namespace kernkeep::inline v1::command::cc
