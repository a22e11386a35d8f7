#include "jit/worker/files.hpp"

#include <filesystem>

#include "jit/source_names.hpp"
#include "jit/worker/embedded.hpp"

namespace kernkeep::inline v1::worker {
namespace {

using Path = std::filesystem::path;

std::string simplest(std::string_view path) {
  // Taking a path apart is slow, and nearly all are simple already.
  const bool is_simple = path.find("./") == std::string_view::npos &&
                         path.find("//") == std::string_view::npos && !path.ends_with('.');
  return is_simple ? std::string(path) : Path(path).lexically_normal().string();
}

std::optional<Node> embedded_node(const std::string& path) {
  if (!path.starts_with(builtin_root)) return std::nullopt;
  std::string name = simplest(std::string_view(path).substr(builtin_root.size()));
  if (name.ends_with('/')) name.pop_back();
  const EmbeddedFile* const file = embedded_at_or_under(name);
  if (!file) return Node{};
  if (file->path != name) return Node{Node::Kind::directory, builtin(name)};
  return Node{Node::Kind::file, builtin(name), file->text};
}

}  // namespace

std::string recipe_path(const std::string& path) {
  if (!path.starts_with('/')) return path;
  const std::string_view top = recipe_directory.substr(0, recipe_directory.find('/', 1) + 1);
  if (path.starts_with(top)) return Path(path).lexically_relative(recipe_directory);
  return jit::numbered_folder(0) + path;
}

std::string header_name(const std::string& path) {
  const std::string relative = recipe_path(path);
  const auto [folder, name] = jit::split_folder(relative);
  return folder ? jit::numbered_folder(*folder) + '/' + simplest(name) : simplest(name);
}

Files files_of(const Recipe& recipe) {
  return [&recipe, source = jit::source_name(recipe)](const std::string& path) -> Node {
    if (auto node = embedded_node(path)) return *node;
    const std::string name = header_name(path);
    if (name == source) return {Node::Kind::file, name, recipe.source};
    const auto header = recipe.headers.find(name);
    // To a preprocessor, an empty directory is as good as nothing.
    if (header == recipe.headers.end()) return {Node::Kind::directory, name};
    return {Node::Kind::file, name, header->second};
  };
}

std::optional<Node> builtin_or_machine(const std::string& path) {
  return is_replaced_header(path) ? Node{} : embedded_node(path);
}

bool is_replaced_header(std::string_view path) {
  constexpr std::string_view top = "/usr/include/";
  if (!path.starts_with(top)) return false;
  path.remove_prefix(top.size());
  const std::string_view folder = path.substr(0, path.find('/') + 1);
  if (folder.ends_with("-linux-gnu/")) path.remove_prefix(folder.size());
  return embedded_text(system_root(host_target()).append(top).append(path)) ||
         embedded_text(std::string("/clang/include/").append(path));
}

}  // namespace kernkeep::inline v1::worker
