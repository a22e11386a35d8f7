#include "jit/include_record.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <numeric>
#include <system_error>

#include "cachekey/bytes.hpp"
#include "cachekey/key.hpp"
#include "cachekey/spelling.hpp"
#include "jit/check.hpp"
#include "jit/source_names.hpp"

namespace kernkeep::inline v1::jit {
namespace {

Error unreadable_header(const Recipe& recipe, const std::string& path, int error) {
  return {ErrorCode::io,
          "cannot read the headers of " + quote(recipe.name),
          {fmt::format("{}: {}", path, std::generic_category().message(error))}};
}

}  // namespace

std::string IncludeRecord::encode() const {
  std::string bytes;
  put_text(bytes, compiler);
  for (const Probe& probe : probes) {
    for (const std::string* text : {&probe.path, &probe.seen, &probe.name}) put_text(bytes, *text);
    put_integer<std::uint8_t>(bytes, probe.is_guarded ? 1 : 0);
  }
  return bytes;
}

std::optional<IncludeRecord> IncludeRecord::decode(std::string_view bytes) {
  ByteReader reader(bytes);
  const auto compiler = reader.text();
  if (!compiler) return std::nullopt;
  IncludeRecord record{std::string(*compiler)};
  while (!reader.rest().empty()) {
    Probe& probe = record.probes.emplace_back();
    for (std::string* field : {&probe.path, &probe.seen, &probe.name}) {
      const auto text = reader.text();
      if (!text) return std::nullopt;
      *field = *text;
    }
    const auto flag = reader.integer<std::uint8_t>();
    if (!flag) return std::nullopt;
    probe.is_guarded = *flag != 0;
  }
  return record;
}

IncludeFolders::IncludeFolders(const Recipe& recipe, std::vector<std::string> directories)
    : recipe_(&recipe), directories_(std::move(directories)) {
  for (const std::size_t taken : folders_of(recipe)) first_number_ = taken + 1;
}

std::vector<std::size_t> IncludeFolders::numbers() const {
  std::vector<std::size_t> all(directories_.size());
  std::iota(all.begin(), all.end(), first_number_);
  return all;
}

std::optional<std::string> IncludeFolders::locate(std::string_view path) const {
  const auto [folder, name] = split_folder(path);
  if (folder == 0) return std::string("/").append(name);
  if (!folder || *folder < first_number_ || *folder - first_number_ >= directories_.size()) {
    return std::nullopt;
  }
  const std::string& directory = directories_[*folder - first_number_];
  return fmt::format("{}{}{}", directory, directory.ends_with('/') ? "" : "/", name);
}

const IncludeFolders::File* IncludeFolders::find(std::string_view path) {
  const auto place = locate(path);
  if (!place) return nullptr;
  struct stat status{};
  if (::stat(place->c_str(), &status) != 0) {
    const int error = errno;
    if (error == ENOENT || error == ENOTDIR || error == ENAMETOOLONG) return nullptr;
    throw unreadable_header(*recipe_, *place, error);
  }
  if (!S_ISREG(status.st_mode)) return nullptr;
  const std::pair identity(status.st_dev, status.st_ino);
  auto file = files_.find(identity);
  if (file == files_.end()) file = files_.emplace(identity, read(*place, status.st_size)).first;
  return &file->second;
}

IncludeFolders::File IncludeFolders::read(const std::string& path, std::size_t size) {
  if (size > largest_recipe - bytes_ || files_.size() >= most_headers) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("with {}, the recipe {} has over {} MiB or {} headers", quote(path),
                            quote(recipe_->name), largest_recipe >> 20, most_headers));
  }
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             std::fclose);
  std::string text(size, '\0');
  if (file) text.resize(std::fread(text.data(), 1, size, file.get()));
  if (!file || std::ferror(file.get()) != 0) throw unreadable_header(*recipe_, path, errno);
  bytes_ += size;
  std::string fingerprint = fmt::format("{}_{}", Key::of(text).hex(), files_.size());
  return {std::move(text), std::move(fingerprint)};
}

std::string IncludeFolders::text_of(const IncludeRecord::Probe& probe) {
  const auto [folder, name] = split_folder(probe.name);
  const auto given = recipe_->headers.find(std::string(name));
  if (folder != 0 && given != recipe_->headers.end()) return given->second;
  const File* const file = find(probe.path);
  if (!file || file->fingerprint != probe.seen) {
    throw Error(ErrorCode::io,
                fmt::format("the header {} changed while it was being read", quote(probe.name)));
  }
  if (!probe.is_guarded) return file->text;
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  const std::size_t start = file->text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  return fmt::format("#ifndef __kernkeep_{0}\n#define __kernkeep_{0}\n#line 1\n{1}\n\n#endif\n",
                     probe.seen, std::string_view(file->text).substr(start));
}

}  // namespace kernkeep::inline v1::jit
