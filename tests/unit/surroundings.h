#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <map>

#include "base/random.h"
#include "storage/local/store.h"
#include "storage/location.h"
#include "table/context.h"

/// This header gives tests a folder, a clock and a store that they control.
namespace dredge::test {

class Folder {
 public:
  Folder() : path_(std::filesystem::canonical(scratch()) / ("dredge-" + random_uuid())) {
    std::filesystem::create_directory(path_);
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path_); }

  [[nodiscard]] std::string at(std::string_view name = "") const { return join(path_, name); }
  [[nodiscard]] bool has(std::string_view name) const {
    return std::filesystem::exists(std::filesystem::symlink_status(at(name)));
  }

  /// Writes a file that is `age` old.
  void put(std::string_view name, Duration age = {}) const {
    std::filesystem::create_directories(parent_of(at(name)));
    std::ofstream(at(name)) << "bytes";
    std::filesystem::last_write_time(at(name), std::chrono::file_clock::now() - age);
  }

  void link(std::string_view name, std::string_view target) const {
    std::filesystem::create_symlink(at(target), at(name));
  }

  /// Returns every regular file, with its size and modification time.
  [[nodiscard]] std::map<std::string, std::pair<uintmax_t, int64_t>> files() const {
    std::map<std::string, std::pair<uintmax_t, int64_t>> found;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path_)) {
      if (!entry.is_regular_file()) continue;
      found[entry.path()] = {entry.file_size(), entry.last_write_time().time_since_epoch().count()};
    }
    return found;
  }

 private:
  /// Returns where to put the folder. That is in memory where possible, since every write is flushed.
  static std::filesystem::path scratch() {
    return ::access("/dev/shm", W_OK) == 0 ? "/dev/shm" : std::filesystem::temp_directory_path();
  }

  std::string path_;
};

/// A MovableClock tells the real time plus an offset, since the times of files are real.
class MovableClock : public Clock {
 public:
  [[nodiscard]] Timestamp now() const override { return Clock::now() + ahead; }
  void sleep(Duration) const override {}

  Duration ahead{};
};

/// Calls `before` ahead of each listing, write and deletion. A test makes the request fail by throwing from
/// it.
class FaultyStore : public LocalStore {
 public:
  std::vector<Entry> list(const std::string& folder) override {
    before("list", folder);
    return LocalStore::list(folder);
  }
  std::vector<Entry> list_kinds(const std::string& folder) override {
    before("list", folder);
    return LocalStore::list_kinds(folder);
  }
  std::unique_ptr<OutputFile> create(const std::string& location) override {
    before("create", location);
    return LocalStore::create(location);
  }
  CommitOutcome put_if_absent(const std::string& location, std::string_view bytes) override {
    before("commit", location);
    if (!forced_outcome || commit_lands) {
      const CommitOutcome outcome = LocalStore::put_if_absent(location, bytes);
      return forced_outcome.value_or(outcome);
    }
    return *forced_outcome;
  }
  void replace(const std::string& location, std::string_view bytes) override {
    before("replace", location);
    LocalStore::replace(location, bytes);
  }
  void remove(const std::string& location) override {
    before("remove", location);
    LocalStore::remove(location);
  }

  void fail_on(std::string_view request, std::string_view part_of_location,
               ErrorKind kind = ErrorKind::failed) {
    before = [=](std::string_view actual, const std::string& location) {
      if (actual == request && location.contains(part_of_location))
        fail(kind, "{}: injected fault", location);
    };
  }
  void heal() { *this = {}; }

  std::function<void(std::string_view request, const std::string& location)> before = [](auto&&...) {};
  /// If this is set, every commit reports it, whether or not the commit lands.
  std::optional<CommitOutcome> forced_outcome;
  bool commit_lands = false;
};

struct Surroundings {
  Folder folder;
  MovableClock clock;
  FaultyStore store;
  Context context{.store = store, .clock = clock, .workers = Workers(2), .run_id = "test"};
};

inline auto Fails(ErrorKind kind, const std::string& part_of_message = "") {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::kind, kind),
                     testing::Property(&Error::what, testing::HasSubstr(part_of_message))));
}

}  // namespace dredge::test
