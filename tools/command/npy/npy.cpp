#include "command/npy/npy.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <utility>

#include "cachekey/bytes.hpp"
#include "command/cli/failure.hpp"
#include "reduce/array/geometry.hpp"

namespace kernkeep::inline v1::command {
namespace {

/// Ours need under 2 KiB. This leaves room to recognise a structured type with many fields.
constexpr std::uint32_t longest_header = 1 << 20;

Error bad_file(const std::string& cause) { return {ErrorCode::io, cause}; }

Error truncated_header() { return bad_file("truncated: it ends inside the .npy header"); }

/// What a file that starts with these bytes is, and what to do about it.
std::string_view foreign_format(std::string_view start) {
  constexpr std::pair<std::string_view, std::string_view> signatures[] = {
      {"PK\3", "a .npz or other zip archive; unzip it, or pipe in `unzip -p FILE NAME.npy`"},
      {"PK\5", "an empty .npz or other zip archive"},
      {"\x80\2", "a Python pickle; write it with numpy.save"},
      {"\x80\3", "a Python pickle; write it with numpy.save"},
      {"\x80\4", "a Python pickle; write it with numpy.save"},
      {"\x80\5", "a Python pickle; write it with numpy.save"},
      {"\x1f\x8b", "gzip data; pipe it through zcat"},
      {"\x89HDF", "HDF5 or NetCDF-4; write the variable with numpy.save"},
      {"CDF\1", "NetCDF; write the variable with numpy.save"},
      {"CDF\2", "NetCDF; write the variable with numpy.save"},
      {"CDF\5", "NetCDF; write the variable with numpy.save"},
      {"version ", "text, perhaps a Git LFS pointer that needs `git lfs pull`"},
  };
  for (const auto& [signature, format] : signatures) {
    if (start.starts_with(signature)) return format;
  }
  const bool marked = start.starts_with("\xef\xbb\xbf") || start.starts_with("\xff\xfe");
  const auto printable = [](char c) { return (c >= ' ' && c <= '~') || (c >= '\t' && c <= '\r'); };
  if (marked || std::ranges::all_of(start, printable)) {
    return "text; convert it with numpy.loadtxt and numpy.save";
  }
  return "in an unknown format";
}

std::string read_header_part(InputFile& file, std::size_t size) {
  std::string bytes = file.read(size);
  if (bytes.size() < size) throw truncated_header();
  return bytes;
}

NpyHeader read_header(InputFile& file) {
  const std::string start = file.read(npy_magic.size() + 2);
  if (start.empty()) throw bad_file("not a .npy file: it is empty");
  if (!npy_magic.starts_with(std::string_view(start).substr(0, npy_magic.size()))) {
    throw bad_file(fmt::format("not a .npy file: it is {}", foreign_format(start)));
  }
  if (start.size() < npy_magic.size() + 2) throw truncated_header();
  const int major = static_cast<unsigned char>(start[npy_magic.size()]);
  const int minor = static_cast<unsigned char>(start[npy_magic.size() + 1]);
  if (major < 1 || major > 3 || minor != 0) {
    throw bad_file(fmt::format(".npy version {}.{} is not one of 1.0, 2.0 and 3.0", major, minor));
  }

  std::string field = read_header_part(file, major == 1 ? 2 : 4);
  field.resize(4);
  const std::uint32_t length = ByteReader(field).integer<std::uint32_t>().value();
  if (length > longest_header) {
    throw bad_file(fmt::format("damaged .npy header: it claims {} bytes, and the limit is {}",
                               length, longest_header));
  }
  return parse_npy_header(read_header_part(file, length));
}

std::uint64_t memory_and_swap() {
  struct sysinfo machine{};
  if (::sysinfo(&machine) != 0) return UINT64_MAX;
  return (std::uint64_t{machine.totalram} + machine.totalswap) * machine.mem_unit;
}

/// Pages that cost nothing until they are filled, so a pipe whose header lies costs nothing either.
/// Huge ones, since most of the time of reading into small pages goes to faulting them in.
std::shared_ptr<void> allocate(std::size_t size) {
  size = std::max<std::size_t>(size, 1);
  void* memory = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw system_failure(fmt::format("allocate {} bytes", size));
  ::madvise(memory, size, MADV_HUGEPAGE);
  return {memory, [size](void* start) { ::munmap(start, size); }};
}

}  // namespace

NpyArray read_npy(InputFile& file) {
  const NpyHeader header = read_header(file);
  const auto size = static_cast<std::uint64_t>(header.data_size());
  const auto needs = [&] {
    return fmt::format("{} of shape {} needs {} bytes", name_of(header.dtype),
                       engine::to_string(header.shape), size);
  };
  const auto require = [&](std::uint64_t found) {
    if (found < size) throw bad_file(fmt::format("truncated: {}, but has {}", needs(), found));
  };

  require(file.remaining().value_or(size));
  if (size > memory_and_swap()) throw bad_file(needs() + ", more than this machine's memory");
  std::shared_ptr<void> data = allocate(size);
  require(file.read(data.get(), size));
  return {header, std::move(data)};
}

}  // namespace kernkeep::inline v1::command
