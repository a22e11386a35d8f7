#include "store/probe.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "os/directory.hpp"
#include "store/directory.hpp"

namespace kernkeep::inline v1::store {
namespace {

template <class Steps>
Check check(const Steps& steps) {
  try {
    steps();
    return {true, ""};
  } catch (const std::runtime_error& error) {
    return {false, error.what()};
  }
}

void expect(bool fact, const std::string& otherwise) {
  if (!fact) throw std::runtime_error(otherwise);
}

void examine(const Settings& settings, Probe& result) {
  const std::string& root = settings.cache_dir;
  expect(!root.empty(), "no cache directory is set");
  result.existed = os::info_of(root).has_value();
  if (!result.existed) make_directories(root, settings.shared);
  const auto directory = os::File::open(root);
  expect(directory && directory->info().is_directory(), root + " is not a directory");
  result.info = directory->info();
  os::best_effort([&] { result.file_system = directory->file_system(); });
}

void try_writing(const Directory& directory, bool shared, Probe& result) {
  const auto new_name = [] { return temporary_file(entry_file("probe", {}), new_token()); };
  const std::string name = new_name();
  const std::string path = directory.path_of(name);
  const os::ScopedRemoval removal(path);
  result.writable = check([&] {
    const std::string text(4096, 'k');
    std::optional<os::File> file = directory.create(name);
    expect(file.has_value(), path + " exists already");
    file->write(text);
    file->sync();
    file->close();
    file = os::File::open(path);
    expect(file && file->read(0, text.size() + 1) == text, path + " reads back differently");
    // Such as where the server maps our user to another, or the mount dictates the mode.
    result.trusted = check(
        [&] { Trust::within(directory.root(), *result.info, shared).check(path, file->info()); });
  });
  if (!result.writable.passed) return;

  result.exclusive_creation =
      check([&] { expect(!directory.create(name), "O_EXCL let a file be created twice"); });
  const std::string second = directory.path_of(new_name());
  const os::ScopedRemoval second_removal(second);
  result.hard_links = check([&] {
    expect(os::link_file(path, second) && !os::link_file(path, second),
           "link does not report a name that is taken");
  });
}

}  // namespace

Probe probe(const Settings& settings) {
  const std::string& root = settings.cache_dir;
  Probe result;
  result.reachable = check([&] { examine(settings, result); });
  if (!result.reachable.passed) return result;
  result.trusted = check([&] { Trust::within(root, *result.info, settings.shared); });
  if (!result.trusted.passed) return result;
  if (settings.shared) {
    result.open_to_group = check([&] {
      expect((result.info->mode & S_IRWXG) == S_IRWXG,
             fmt::format("group {} cannot write to {} (chmod g+rwxs)", result.info->group, root));
    });
  }
  const Directory directory(settings, Space::of_namespace("probe"));
  try_writing(directory, settings.shared, result);
  os::best_effort([&] { os::remove_directory(directory.path()); });
  return result;
}

}  // namespace kernkeep::inline v1::store
