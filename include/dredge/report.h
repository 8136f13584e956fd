#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dredge/error.h"
#include "dredge/options.h"
#include "dredge/units.h"

namespace dredge {

/// How a table, a step or a partition fared.
enum class Status { ok, skipped, partial, failed, refused, conflict, unknown, interrupted };

struct Tally {
  int64_t files = 0;
  int64_t bytes = 0;

  void add(int64_t file_size) {
    ++files;
    bytes += file_size;
  }
  Tally& operator+=(const Tally& other) {
    files += other.files;
    bytes += other.bytes;
    return *this;
  }
};

struct TableState {
  /// Delta's version or Iceberg's snapshot id; absent while an Iceberg table has no snapshot.
  std::optional<std::string> version;
  Tally data;
  /// Absent when some file's row count is not recorded, or when rows are deleted on read.
  std::optional<int64_t> rows;
  int64_t partitions = 0;
  /// Commits in the log, or snapshots.
  int64_t versions = 0;
  /// Files in `_delta_log/` or `metadata/`.
  int64_t metadata_files = 0;
};

/// Input bytes by the path they took through compaction.
struct RewritePaths {
  int64_t copied = 0;
  int64_t remapped = 0;
  int64_t recompressed = 0;
  int64_t decoded = 0;

  RewritePaths& operator+=(const RewritePaths& other) {
    copied += other.copied;
    remapped += other.remapped;
    recompressed += other.recompressed;
    decoded += other.decoded;
    return *this;
  }
};

struct PartitionReport {
  std::string partition;
  Status status = Status::ok;
  Tally removed;
  Tally added;
};

struct StepReport {
  Step step = Step::compact;
  Status status = Status::ok;
  /// One sentence: what was done, or why nothing was.
  std::string summary;
  std::optional<Error> error;
  double seconds = 0;
  /// Whether the step changed the table or its storage.
  bool changed = false;
  int commits = 0;
  /// Data files taken out of and put into the current version.
  Tally removed;
  Tally added;
  /// Files destroyed in storage.
  Tally deleted;
  int64_t versions_expired = 0;
  RewritePaths paths;
  std::vector<PartitionReport> partitions;
  /// Filled by dry runs alone.
  std::vector<std::string> would_delete;
};

/// Files or versions that clean-up left, all for one reason.
struct Kept {
  std::string reason;
  Tally files;
  int64_t versions = 0;
  /// When the last of them can go; absent if time alone will not free them.
  std::optional<Timestamp> removable_at;
  /// A few of the files, by their paths from the table's folder where they lie in it.
  std::vector<std::string> examples;
};

struct PartitionHealth {
  std::string partition;
  Tally data;
  int64_t small_files = 0;
  int64_t files_after_compaction = 0;
};

struct SizeBucket {
  /// Exclusive; absent on the last bucket.
  std::optional<int64_t> below_bytes;
  Tally data;
};

struct Health {
  int64_t target_size = 0;
  /// Those that compaction would help most come first.
  std::vector<PartitionHealth> partitions;
  std::vector<SizeBucket> histogram;
  // What `maintain` would gain now.
  int64_t files_after_compaction = 0;
  int64_t expirable_versions = 0;
  Tally deletable;
  /// What stands in the way of `maintain`.
  std::vector<std::string> warnings;
};

struct HistoryEntry {
  std::string version;
  Timestamp time;
  std::string operation;
  std::string engine;
  std::optional<int64_t> files_added;
  std::optional<int64_t> files_removed;
  /// Branches and tags that point here.
  std::vector<std::string> refs;
};

struct Damage {
  std::string file;
  std::string problem;
  /// The retained versions that need the file, oldest first.
  std::vector<std::string> versions;
};

struct Verification {
  int64_t versions = 0;
  /// Data, delete and metadata files that were checked.
  Tally files;
  /// Whether every row was decoded.
  bool full = false;
  std::vector<Damage> damage;
  /// What is no damage, but worth knowing.
  std::vector<std::string> warnings;
};

struct SettingValue {
  std::string value;
  /// A flag, a file, `table` or `default`, with the key where that differs from the setting's name.
  std::string source;
};

struct SettingReport {
  std::string name;
  SettingValue effective;
  /// The strongest first.
  std::vector<SettingValue> overridden;
};

/// What `create`, `append`, `ingest` or `config` committed.
struct Written {
  int commits = 0;
  int64_t rows = 0;
  Tally added;
  /// One sentence for each column or property that changed.
  std::vector<std::string> changes;
  /// Records that went to the dead-letter file.
  int64_t rejected = 0;
};

struct TableReport {
  std::string table;
  /// `delta` or `iceberg`; empty if the table could not be opened.
  std::string format;
  Status status = Status::ok;
  std::optional<Error> error;
  std::optional<TableState> before;
  std::optional<TableState> after;
  std::vector<StepReport> steps;
  std::vector<Kept> kept;
  std::optional<Health> health;
  /// Newest first.
  std::optional<std::vector<HistoryEntry>> history;
  std::optional<Written> written;
  std::optional<Verification> verification;
  /// The retentions that clean-up went by; for `config`, every setting.
  std::vector<SettingReport> settings;
  /// How many requests went to remote stores and catalogs, by kind, such as `s3.get`.
  std::map<std::string, int64_t> requests;
};

struct Report {
  std::string run_id;
  bool dry_run = false;
  std::vector<TableReport> tables;
};

std::string_view name_of(Step step);
std::string_view name_of(Status status);
std::string_view name_of(ErrorKind kind);
Status status_of(ErrorKind kind);

/// The command's exit code, with 130 for any interruption.
int exit_code(const Report& report);
std::string to_json(const Report& report);

}  // namespace dredge
