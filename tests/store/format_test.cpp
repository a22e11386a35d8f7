#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "cachekey/bytes.hpp"
#include "store/claim_record.hpp"
#include "store/entry.hpp"
#include "store/names.hpp"

namespace kernkeep::store {
namespace {

using namespace std::string_literals;

const Key some_key = {0x0123456789abcdef, 0xfedcba9876543210};

TEST(EntryFormat, IsPinned) {
  // The checksum is what `xxh128sum` prints for the bytes before it, reversed.
  EXPECT_EQ(encode_entry("id", "code"),
            "KKENTRY\n\1\0\0\0\2\0\0\0\0\0\0\0\4\0\0\0\0\0\0\0idcode"
            "\x00\xcd\xb0\xbc\xbb\xd7\xf3\x25\x05\x53\xf8\x3c\x3a\xdd\x60\x20"s);
}

TEST(EntryFormat, WithAttributesIsPinned) {
  const Attributes attributes{"f", std::chrono::microseconds(258)};
  const std::string bytes = encode_entry("id", "code", attributes);
  EXPECT_EQ(bytes.substr(0, bytes.size() - 16),
            "KKENTRY\n\2\0\0\0\2\0\0\0\0\0\0\0\x16\0\0\0\0\0\0\0id"
            "\1\0\0\0\0\0\0\0f\2\1\0\0\0\0\0\0\0code"s);
  EXPECT_EQ(Entry(bytes).attributes(), attributes);
  EXPECT_EQ(Entry(bytes).take_payload(), "code");
}

TEST(EntryFormat, CompressesOnlyEntriesOfTheStoreAndOnlyWhereThatPays) {
  std::string noise;
  for (int i = 0; i < 1000; ++i) put_integer(noise, Key::of(std::to_string(i)).low);
  const std::string zeros(1 << 20, '\0');
  const std::size_t overhead = encode_entry("id", "", {"f"}).size();
  const auto stored_size = [&](const std::string& payload) {
    const std::string bytes = encode_entry("id", payload, {"f"});
    EXPECT_EQ(Entry(bytes).identity(), "id");
    EXPECT_TRUE(Entry(bytes).payload() == payload);
    EXPECT_TRUE(Entry(bytes).take_payload() == payload);
    return bytes.size() - overhead;
  };
  EXPECT_LT(stored_size(zeros), 100);
  EXPECT_LT(stored_size(noise + noise), noise.size() + 100);
  EXPECT_EQ(stored_size(zeros.substr(0, 4095)), 4095);
  EXPECT_EQ(stored_size(noise + zeros.substr(0, 500)), noise.size() + 500);
  EXPECT_GT(encode_entry("id", zeros, {"", std::chrono::seconds(1)}).size(), zeros.size());
}

TEST(EntryFormat, ReadsAPinnedFrameAndRefusesABadOneUnderASoundChecksum) {
  const auto entry_with = [](char encoding, const std::string& frame) {
    std::string bytes = encode_entry("id", frame, {"f"});
    bytes.resize(bytes.size() - 16);
    bytes[bytes.size() - frame.size() - 1] = encoding;
    const Key checksum = Key::of(bytes);
    put_integer(bytes, checksum.low);
    put_integer(bytes, checksum.high);
    return Entry(bytes);
  };
  const std::string magic = "\x28\xb5\x2f\xfd";
  const std::string five_letters = "\x2b\0\0k"s;
  EXPECT_EQ(entry_with(1, magic + "\x20\5" + five_letters).payload(), "kkkkk");
  EXPECT_THROW(entry_with(2, magic + "\x20\5" + five_letters), Damage);
  const std::vector<std::string> bad_frames{""s,
                                            "text"s,
                                            magic + "\x20\5",
                                            magic + "\x20\6" + five_letters,
                                            magic + "\xa0\xff\xff\xff\xff" + five_letters,
                                            magic + "\x20\5" + five_letters + "!"};
  for (const std::string& frame : bad_frames) EXPECT_THROW(entry_with(1, frame), Damage);
}

TEST(EntryFormat, KeepsAnyBytesIncludingNone) {
  for (const std::string& identity : {""s, "\0\xff\n"s}) {
    for (const std::string& payload : {""s, "KKENTRY\n\0"s}) {
      Entry entry(encode_entry(identity, payload));
      EXPECT_EQ(entry.identity(), identity);
      EXPECT_EQ(entry.payload(), payload);
      EXPECT_EQ(std::move(entry).take_payload(), payload);
    }
  }
}

TEST(EntryFormat, RefusesEveryFlippedBitAndEveryOtherLength) {
  const std::string whole = encode_entry("identity", "payload");
  for (std::size_t bit = 0; bit < whole.size() * 8; ++bit) {
    std::string bytes = whole;
    bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ (1 << bit % 8));
    EXPECT_THROW(Entry{bytes}, Damage) << "bit " << bit;
  }
  for (std::size_t size = 0; size <= 2 * whole.size(); ++size) {
    if (size == whole.size()) continue;
    EXPECT_THROW(Entry{(whole + whole).substr(0, size)}, Damage) << "size " << size;
  }
}

TEST(EntryFormat, RefusesLengthsWhoseSumWrapsAround) {
  std::string bytes = encode_entry("id", "code");
  bytes[19] = bytes[27] = '\x80';
  EXPECT_THROW(check_entry_header(bytes, bytes.size()), Damage);
}

TEST(ClaimFormat, IsPinned) {
  const ClaimRecord record{some_key, "node17", "b00t", "pid:[1]", 4242, "991", 7};
  const std::string text =
      "kernkeep-claim-1\ntoken=0123456789abcdeffedcba9876543210\nhost=node17\nboot=b00t\n"
      "pidns=pid:[1]\npid=4242\njob=991\nbeat=00000000000000000007\n";
  EXPECT_EQ(record.text(), text + "awaits=\n");
  ClaimRecord waiting = record;
  waiting.awaited = {some_key, {}};
  EXPECT_EQ(waiting.text(), text + "awaits=" + some_key.hex() + ',' + Key{}.hex() + ",\n");
  EXPECT_EQ(ClaimRecord::parse(waiting.text()), waiting);
  EXPECT_EQ(ClaimRecord::parse(waiting.text().replace(0, record.text().size(), record.text())),
            record);
  EXPECT_EQ(ClaimRecord::parse(text), record);
  EXPECT_EQ(ClaimRecord::parse(text + "later=addition\n"), record);
  EXPECT_EQ(record.holder(), "process 4242 on node17 (job 991)");
}

TEST(ClaimFormat, RefusesEveryUnfinishedRecord) {
  const std::string text = ClaimRecord::of_this_process(some_key).text();
  for (std::size_t size = 0; size < text.find("awaits="); ++size) {
    EXPECT_FALSE(ClaimRecord::parse(text.substr(0, size))) << size;
  }
}

TEST(ClaimFormat, RefusesControlCharactersAndProcessGroups) {
  EXPECT_FALSE(ClaimRecord::parse(ClaimRecord{some_key, "\x1b[2J", "", "", 1}.text()));
  EXPECT_FALSE(ClaimRecord::parse(ClaimRecord{some_key, "node", "", "", -1}.text()));
}

TEST(Names, ArePinned) {
  const std::string entry = entry_file("mean_f32", some_key);
  EXPECT_EQ(entry, "mean_f32-0123456789abcdeffedcba9876543210");
  EXPECT_EQ(claim_file(entry), entry + ".claim");
  EXPECT_EQ(temporary_file(entry, {0, 1}), entry + ".00000000000000000000000000000001.tmp");
  EXPECT_EQ(Space::of_kernels("clang19").directory(), "v1-kernels-clang19");
  EXPECT_EQ(Space::of_namespace("my jit").directory(),
            "v1-store-my_jit-" + Key::of("my jit").hex());
}

TEST(Names, AreSafeAndRecognisedWhateverTheUserWrote) {
  for (const std::string& name : {""s, "../../x"s, "-rf"s, ".hidden"s, "a\0\nb"s, "größe"s,
                                  "x.claim"s, std::string(999, 'n')}) {
    const std::string entry = entry_file(name, some_key);
    EXPECT_THAT(entry, testing::MatchesRegex("[A-Za-z_][A-Za-z0-9_.+-]{33,96}"));
    EXPECT_EQ(parse_file_name(entry).value().kind, FileKind::entry);
    EXPECT_EQ(parse_file_name(claim_file(entry)).value().kind, FileKind::claim);
    EXPECT_EQ(parse_file_name(temporary_file(entry, {1, 2})).value().token, (Key{1, 2}));
    const Space space = Space::of_namespace(name);
    EXPECT_EQ(Space::from_directory(space.directory()), space);
  }
}

TEST(Names, OfOtherProgramsAreNotRecognised) {
  const std::string key = some_key.hex();
  for (const std::string& file : {"notes.txt"s, key, "-" + key, "a-" + key + ".bak", "a b-" + key,
                                  "a-" + key + ".tmp", ".nfs000000000000000100000001"s}) {
    EXPECT_FALSE(parse_file_name(file)) << file;
  }
  for (const char* directory : {"", "v", "v1", "venv", "v-store-x", "v1-results", "v1-store-a b"}) {
    EXPECT_FALSE(Space::from_directory(directory)) << directory;
  }
}

}  // namespace
}  // namespace kernkeep::store
