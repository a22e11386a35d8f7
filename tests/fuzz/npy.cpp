// Any bytes are either an array whose elements all lie in its memory, or an Error of one line.

#include "command/npy/npy.hpp"

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include "kernkeep/error.hpp"

namespace {

using namespace kernkeep;
using namespace kernkeep::command;

void require(bool fact) {
  if (!fact) std::abort();
}

void check_extent(const NpyArray& array, std::string_view file) {
  const NpyHeader& header = array.header;
  const auto size = static_cast<std::size_t>(header.data_size());
  if (size == 0) return;
  require(file.find({static_cast<const char*>(array.data.get()), size}) != std::string_view::npos);
  const Dims strides = header.strides();
  std::size_t end = size_of(header.dtype);
  for (std::size_t i = 0; i < strides.size(); ++i) end += (header.shape[i] - 1) * strides[i];
  require(end == size);
}

void check_round_trip(const NpyHeader& header) {
  const std::string written = npy_preamble(header.dtype, header.shape);
  const NpyHeader read = parse_npy_header(std::string_view(written).substr(npy_magic.size() + 4));
  require(written.size() % 64 == 0 && read.dtype == header.dtype && read.shape == header.shape);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  std::string bytes(reinterpret_cast<const char*>(data), size);
  InputFile file(Stream(::fmemopen(bytes.data(), size, "r")));
  NpyArray array;
  try {
    array = read_npy(file);
  } catch (const Error& error) {
    require(std::string_view(error.what()).find('\n') == std::string_view::npos);
    return 0;
  }
  check_extent(array, bytes);
  check_round_trip(array.header);
  return 0;
}
