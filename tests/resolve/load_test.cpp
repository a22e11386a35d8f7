// Loading another compiler's shared object from bytes.

#include <elf.h>

#include <cfenv>
#include <cstring>
#include <future>
#include <random>

#include "kernkeep/store.hpp"
#include "resolve/fixture.hpp"
#include "resolve/loadable.hpp"

namespace kernkeep::test {
namespace {

/// Bytes that no other test has loaded. The loader ignores what follows an object.
std::string foreign_object(const std::string& mark = "") {
  return read_file(KERNKEEP_TEST_FOREIGN_OBJECT) +
         testing::UnitTest::GetInstance()->current_test_info()->name() + mark;
}

std::string with_header(void (*change)(Elf64_Ehdr&)) {
  std::string object = foreign_object();
  Elf64_Ehdr header{};
  std::memcpy(&header, object.data(), sizeof header);
  change(header);
  std::memcpy(object.data(), &header, sizeof header);
  return object;
}

auto is_refused(const std::string& reason) { return fails_with(ErrorCode::load_failed, reason); }

TEST(Load, GivesWhatTheObjectExportsAndNothingOfItsLibraries) {
  const Kernel kernel = load(foreign_object());
  EXPECT_EQ(kernel.function<long(const char*)>("parse")("42"), 42);
  for (const std::string_view name :
       {std::string_view("malloc"), std::string_view("absent"), std::string_view("twice\0x", 7)}) {
    EXPECT_THAT([&] { kernel.address(name); },
                fails_with(ErrorCode::invalid_argument, "exports no"));
  }
}

TEST(Load, EqualBytesAreOneObjectForAllThreadsAndOtherBytesAnother) {
  std::vector<std::future<void*>> addresses(8);
  const std::string object = foreign_object();
  for (auto& address : addresses) {
    address = std::async(std::launch::async, [&] { return load(object).address("count_calls"); });
  }
  for (auto& address : addresses) EXPECT_EQ(address.get(), load(object).address("count_calls"));
  EXPECT_EQ(load(object).function<int()>("count_calls")(), 1);
  EXPECT_EQ(load(object).function<int()>("count_calls")(), 2);
  EXPECT_EQ(load(foreign_object("other")).function<int()>("count_calls")(), 1);
}

TEST(Load, AConstructorDoesNotChangeTheHostsFloatingPointModes) {
  load(foreign_object());
  EXPECT_EQ(std::fegetround(), FE_TONEAREST);
}

TEST(Load, SaysWhyBytesAreNoObjectForThisMachine) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "there are none"},
      {"#!/bin/sh", "not an ELF file"},
      {with_header([](Elf64_Ehdr& h) { h.e_ident[EI_CLASS] = ELFCLASS32; }), "64-bit"},
      {with_header([](Elf64_Ehdr& h) { h.e_ident[EI_DATA] = ELFDATA2MSB; }), "little-endian"},
      {with_header([](Elf64_Ehdr& h) { h.e_machine = EM_CUDA; }), "for an NVIDIA GPU"},
      {with_header([](Elf64_Ehdr& h) { h.e_type = ET_REL; }), "link it with -shared"},
      {with_header([](Elf64_Ehdr& h) { h.e_phoff = UINT64_MAX - 8; }), "table of segments"},
      {with_header([](Elf64_Ehdr& h) { h.e_phnum = 0; }), "no dynamic section"}};
  for (const auto& each : cases) EXPECT_THAT([&] { load(each.first); }, is_refused(each.second));
}

TEST(Load, NamesALibraryThatIsMissing) {
  std::string object = foreign_object();
  object.replace(object.find("libm.so.6"), 9, "libQ.so.6");
  EXPECT_THAT([&] { load(object); }, is_refused("libQ.so.6"));
}

TEST(Load, AnObjectThatIsCutShortIsAnErrorAndNoSignal) {
  const std::string whole = read_file(KERNKEEP_TEST_FOREIGN_OBJECT);
  for (std::size_t size = 4; size < whole.size(); size += 61) {
    EXPECT_THAT([&] { load(whole.substr(0, size)); }, is_refused("cut short")) << size;
  }
  const std::string no_sections = with_header([](Elf64_Ehdr& h) { h.e_shoff = h.e_shnum = 0; });
  EXPECT_THAT([&] { load(no_sections.substr(0, 1500)); }, is_refused("all its segments"));
}

TEST(Load, AnObjectWhoseEndWasNeverWrittenIsAnErrorAndNoSignal) {
  std::string object = foreign_object();
  std::fill(object.begin() + 1500, object.end(), '\0');
  EXPECT_THAT([&] { load(object); }, is_refused("dynamic section is damaged"));
}

TEST(Load, TheCheckStaysWithinAnyBytes) {
  const std::string whole = foreign_object();
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  int refusals = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string object = whole;
    for (int i = 0; i < 4; ++i) object[random() % 640] = static_cast<char>(random());
    try {
      resolve::check_loadable(object);
    } catch (const Error&) {
      ++refusals;
    }
  }
  EXPECT_GT(refusals, 1000);
}

}  // namespace
}  // namespace kernkeep::test
