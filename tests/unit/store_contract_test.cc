// These tests check what every Store must do. If DREDGE_CONTRACT_LOCATION names a folder, they also run on
// that folder's store.

#include <random>

#include "base/bytes.h"
#include "storage/dry_run_store.h"
#include "storage/http/client.h"
#include "storage/local/output.h"
#include "storage/router.h"
#include "surroundings.h"

namespace dredge::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;
using testing::UnorderedElementsAreArray;

const char* const kRemote = std::getenv("DREDGE_CONTRACT_LOCATION");

/// Shows files as `name:size`, and folders as `name/`.
std::vector<std::string> shown(const std::vector<Entry>& entries) {
  std::vector<std::string> texts;
  texts.reserve(entries.size());
  for (const Entry& entry : entries) {
    texts.push_back(entry.name + (entry.kind == EntryKind::folder ? "/" : ":" + std::to_string(entry.size)));
  }
  return texts;
}

std::string noise(size_t size) {
  std::mt19937_64 random(size);
  std::vector<uint64_t> words((size / 8) + 1);
  for (uint64_t& word : words) word = random();
  return {reinterpret_cast<const char*>(words.data()), size};
}

struct StoreContract : testing::TestWithParam<std::string> {
  [[nodiscard]] std::string at(std::string_view name = "") const { return join(root, name); }
  /// Writes a file to the real store, as another program would have left it.
  void plant(std::string_view name, std::string_view bytes = "bytes") { real.write(at(name), bytes); }

  Folder folder;
  Clock clock;
  net::Client client{clock, Workers()};
  Router real{client, Settings()};
  DryRunStore overlay{real, clock};
  Store& store = GetParam() == "dry_run" ? static_cast<Store&>(overlay) : real;
  std::string root = GetParam() == "remote" ? join(kRemote, random_uuid()) : folder.at();
};

TEST(LocalOutput, PendingWritesOfAnySizesMayRunInAnyOrder) {
  std::mt19937 random(testing::UnitTest::GetInstance()->current_test_info()->line());
  const std::string bytes = noise(12 * kMiB);
  // Unlike the tests' usual folder, this one is on a disk, which checks the alignment of direct writes.
  const std::string path = std::filesystem::temp_directory_path() / ("dredge-" + random_uuid());
  for (const size_t longest : {size_t{100}, size_t{70'000}, size_t{600'000}, size_t{6'000'000}}) {
    LocalOutput output(path, LocalOutput::Cache::bypassed);
    std::vector<PendingWrite> writes;
    std::string_view rest = bytes;
    while (writes.size() < 20) {
      std::vector<std::string_view> pieces(random() % 3);
      for (std::string_view& piece : pieces) {
        piece = rest.substr(0, random() % longest);
        rest.remove_prefix(piece.size());
      }
      writes.push_back(output.begin_append(pieces));
    }
    std::ranges::shuffle(writes, random);
    for (PendingWrite& write : writes) write();
    output.sync();
    std::ifstream file(path, std::ios::binary);
    EXPECT_TRUE(std::string(std::istreambuf_iterator<char>(file), {}) ==
                bytes.substr(0, bytes.size() - rest.size()))
        << longest;
  }
  EXPECT_FALSE(std::filesystem::exists(path));
}

TEST_P(StoreContract, AListingOfKindsNamesTheSameEntries) {
  plant("a", "123");
  plant("folder/b");
  std::vector<Entry> entries = store.list_kinds(at());
  for (Entry& entry : entries) {
    if (!entry.is_described) entry.size = store.stat(at(entry.name)).value_or(Entry()).size;
  }
  EXPECT_THAT(shown(entries), UnorderedElementsAre("a:3", "folder/"));
}

TEST_P(StoreContract, ItsTimeIsNeverAhead) {
  const auto time = store.time_at(at());
  ASSERT_TRUE(time || GetParam() != "remote");
  if (!time) return;
  EXPECT_LE(*time, clock.now());
  EXPECT_GT(*time, clock.now() - std::chrono::minutes{1});
}

TEST_P(StoreContract, WhatIsWrittenIsRead) {
  for (const size_t size : {0, 1, 70'000, 2 << 20, (2 << 20) + 1, 8 << 20}) {
    const std::string location = at("new/folder/" + std::to_string(size));
    store.write(location, noise(size));
    EXPECT_EQ(store.stat(location).value().size, size);
    EXPECT_TRUE(store.read(location) == noise(size)) << size;
  }
}

TEST_P(StoreContract, ALargeFileIsWrittenInPiecesAndReadInRanges) {
  const std::string bytes = noise((25 << 20) + 3);
  const std::string_view all = bytes;
  const auto output = store.create(at("large"));
  output->append(std::array{all.substr(0, 5), all.substr(5, 0), all.substr(5, 9 << 20)});
  output->append(std::array{all.substr(5 + (9 << 20))});
  output->finish();

  const auto input = store.open(at("large"));
  ASSERT_EQ(input->size(), bytes.size());
  const std::vector<std::pair<size_t, size_t>> ranges{
      {0, 1}, {7, 0}, {(8 << 20) - 2, 4}, {22 << 20, 2 << 20}, {all.size() - 8, 8}, {0, all.size()}};
  for (const auto& [offset, length] : ranges) {
    std::string part(length, '\0');
    input->read(static_cast<int64_t>(offset), part);
    EXPECT_TRUE(part == all.substr(offset, length)) << length << " bytes at " << offset;
  }
  std::string beyond(2, '\0');
  EXPECT_THAT([&] { input->read(input->size() - 1, beyond); }, Fails(ErrorKind::damaged));
}

TEST_P(StoreContract, AnUnfinishedFileLeavesNothing) {
  for (const size_t size : {10, 9 << 20}) {
    const std::string bytes(size, 'x');
    store.create(at("unfinished"))->append(std::array{std::string_view(bytes)});
    EXPECT_THAT(shown(store.list_tree(at())), IsEmpty());
  }
}

TEST_P(StoreContract, WhatIsMissingIsToldApartFromAFailure) {
  plant("absent-not");
  EXPECT_FALSE(store.stat(at("absent")));
  EXPECT_FALSE(store.stat(at("absent/below")));
  EXPECT_FALSE(store.read_if_present(at("absent")));
  EXPECT_THAT([&] { store.open(at("absent")); }, Fails(ErrorKind::damaged, "absent"));
  EXPECT_THAT(store.list_names(at("absent")), IsEmpty());
  EXPECT_THAT(shown(store.list(at("absent"))), IsEmpty());
  EXPECT_THAT(shown(store.list_tree(at("absent"))), IsEmpty());
  EXPECT_NO_THROW(store.remove(at("absent")));
  EXPECT_NO_THROW(store.remove_empty_folder(at("absent")));
}

TEST_P(StoreContract, AFolderListsItsOwnEntriesAndATreeItsFiles) {
  for (const char* name : {"t/a", "t/.hidden", "t/sub/b", "t/sub/deep/c", "t2/d", "t.e"}) plant(name);
  for (const char* spelling : {"t", "t/"}) {
    EXPECT_EQ(store.stat(at(spelling)).value().kind, EntryKind::folder);
    EXPECT_THAT(store.list_names(at(spelling)), UnorderedElementsAre("a", ".hidden", "sub"));
    EXPECT_THAT(shown(store.list(at(spelling))), UnorderedElementsAre("a:5", ".hidden:5", "sub/"));
    EXPECT_THAT(shown(store.list_tree(at(spelling))),
                UnorderedElementsAre("a:5", ".hidden:5", "sub/b:5", "sub/deep/c:5"));
  }
}

TEST_P(StoreContract, AFileHasTheTimeAtWhichItWasWritten) {
  // Some stores count whole seconds.
  const Timestamp before = clock.now() - std::chrono::seconds{2};
  store.write(at("a"), "bytes");
  for (const Entry& entry :
       {store.stat(at("a")).value(), store.list(at()).at(0), store.list_tree(at()).at(0)}) {
    EXPECT_THAT(shown({entry}), ElementsAre("a:5"));
    EXPECT_TRUE(before <= entry.modified && entry.modified <= clock.now())
        << format_timestamp(entry.modified);
  }
}

TEST_P(StoreContract, NamesAreTakenLiterally) {
  const std::vector<std::string> names{"a b",      "a+b",     "a%20b",   "100%",
                                       "día=日本", "<a>&'\"", "q?x=1#f", " ~,;@$* "};
  const std::string odd = at("day=a%3Ab +é");
  std::vector<std::string> locations;
  locations.reserve(names.size());
  for (const std::string& name : names) store.write(locations.emplace_back(join(odd, name)), name);
  for (const std::string& name : names) EXPECT_EQ(store.read(join(odd, name)), name);
  EXPECT_THAT(store.list_names(odd), UnorderedElementsAreArray(names));

  EXPECT_THAT(store.remove_all(std::span(locations).subspan(1)), Each(testing::IsFalse()));
  EXPECT_THAT(shown(store.list_tree(at())), ElementsAre("day=a%3Ab +é/a b:3"));
}

TEST_P(StoreContract, OneOfManyRacingCommitsWins) {
  std::vector<CommitOutcome> outcomes(8);
  Workers(8).for_each("", 8,
                      [&](size_t i) { outcomes[i] = store.put_if_absent(at("log/1"), std::to_string(i)); });
  EXPECT_EQ(std::ranges::count(outcomes, CommitOutcome::conflict), 7);
  EXPECT_EQ(outcomes.at(std::stoul(store.read(at("log/1")))), CommitOutcome::committed);
  EXPECT_THAT(store.list_names(at("log")), ElementsAre("1"));
}

TEST_P(StoreContract, ACommitRecognisesItsOwnBytes) {
  EXPECT_EQ(store.commit(at("1"), "ours"), CommitOutcome::committed);
  EXPECT_EQ(store.commit(at("1"), "mine"), CommitOutcome::conflict);
  EXPECT_EQ(store.commit(at("1"), "ours"), CommitOutcome::committed);
  EXPECT_EQ(store.read(at("1")), "ours");
}

TEST_P(StoreContract, ReplacingCreatesOrOverwrites) {
  store.replace(at("log/hint"), "a longer text");
  store.replace(at("log/hint"), "short");
  EXPECT_EQ(store.read(at("log/hint")), "short");
  EXPECT_THAT(store.list_names(at("log")), ElementsAre("hint"));
}

TEST_P(StoreContract, RemovingTakesOnlyWhatIsNamed) {
  for (const char* name : {"a", "ab", "b", "c", "full/d"}) plant(name);
  store.remove(at("a"));
  const auto failures = store.remove_all(std::array{at("b"), at("absent"), at("c"), at("b")});
  EXPECT_THAT(failures, testing::AllOf(testing::SizeIs(4), Each(testing::IsFalse())));
  store.remove_empty_folder(at("full"));
  store.remove_empty_folder(at("ab"));
  EXPECT_THAT(shown(store.list_tree(at())), UnorderedElementsAre("ab:5", "full/d:5"));
}

TEST_P(StoreContract, AnEmptiedFolderCanBeRemoved) {
  store.write(at("day=1/a"), "bytes");
  store.remove(at("day=1/a"));
  store.remove_empty_folder(at("day=1"));
  EXPECT_FALSE(store.stat(at("day=1")));
}

TEST_P(StoreContract, AFileHasOneCanonicalLocation) {
  plant("t/a");
  const std::string canonical = store.canonical(at("t/a")).value();
  EXPECT_EQ(store.read(canonical), "bytes");
  EXPECT_EQ(store.canonical(canonical), canonical);
  EXPECT_EQ(store.canonical(at("t/./a")), canonical);
  EXPECT_EQ(store.canonical(at("t/../t/a")), canonical);
  EXPECT_EQ(join(store.canonical(at("t/")).value(), "a"), canonical);
  EXPECT_FALSE(store.canonical("unknown://place/t/a"));
}

TEST(LocalCanonical, ResolvesEveryLinkAndSpelling) {
  const Folder folder;
  folder.put("t/a");
  folder.link("t/to_file", "t/a");
  folder.link("to_folder", "t");
  LocalStore store;
  for (const char* name : {"t/a", "t/to_file", "to_folder/a", "t//a", "t/./a", "to_folder/../t/a"}) {
    EXPECT_EQ(store.canonical(folder.at(name)), folder.at("t/a")) << name;
  }
  EXPECT_EQ(store.canonical(folder.at("t/")), folder.at("t"));
  EXPECT_EQ(store.canonical(folder.at("to_folder/absent")), folder.at("t/absent"));
}

std::vector<std::string> stores() {
  if (kRemote == nullptr) return {"local", "dry_run"};
  return {"local", "dry_run", "remote"};
}

INSTANTIATE_TEST_SUITE_P(Stores, StoreContract, testing::ValuesIn(stores()),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace dredge::test
