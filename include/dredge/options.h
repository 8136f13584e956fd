#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dredge/units.h"

namespace dredge {

/// In the order in which `maintain` runs them.
enum class Step { compact, checkpoint, rewrite_manifests, expire, vacuum };

/// The table was copied or mounted elsewhere: access `actual`, keep recording `recorded`.
struct PrefixMapping {
  std::string recorded;
  std::string actual;
};

/// Called from any thread, one call at a time. A phase ends with `done == total`.
using ProgressCallback = std::function<void(std::string_view phase, int64_t done, int64_t total)>;

/// Hands each task to `run_task` on some machine, once or more, and gives one result for each, in order.
/// Tasks may hold credentials. If it throws, the step fails.
using TaskRunner =
    std::function<std::vector<std::string>(std::string_view phase, const std::vector<std::string>& tasks)>;

/// An option left unset comes from the table's properties, then from the built-in default.
struct Options {
  bool dry_run = false;
  /// Allows a cutoff inside the table's retention, and ages below one hour. Lifts no other check.
  bool force = false;
  std::optional<int> parallelism;
  int64_t memory_limit = int64_t{512} << 20;
  /// Settings under their Spark names.
  std::map<std::string, std::string> conf;
  /// A `spark-defaults.conf`, whose settings `conf` overrides.
  std::optional<std::string> properties_file;
  std::vector<PrefixMapping> map_prefix;
  /// A catalog's URI or name. Tables are then named `db.table`.
  std::optional<std::string> catalog;
  /// Patterns of the tables to leave out.
  std::vector<std::string> exclude;
  /// Commits on S3 even where another writer may overwrite the commit.
  bool allow_unsafe_commit = false;

  // Which steps of `maintain` run.
  std::vector<Step> only;
  std::vector<Step> skip;

  // Compaction.
  std::optional<std::string> where;
  std::optional<int64_t> target_size;
  bool rewrite_all = false;
  bool reencode = false;
  /// Columns, each perhaps with `asc` or `desc` and `nulls first` or `nulls last`.
  std::vector<std::string> sort_by;
  std::vector<std::string> zorder;
  /// Decodes inputs and outputs before the commit and compares their checksums. `verify` decodes every file.
  bool verify_full = false;

  // Clean-up.
  std::optional<Duration> retain;
  std::optional<Duration> default_retain;
  /// Iceberg only: a timestamp, epoch milliseconds, `now` or `current`.
  std::optional<std::string> older_than;
  /// Iceberg only.
  std::optional<int> retain_last;
  std::optional<Duration> min_orphan_age;
  std::optional<int> keep_metadata;
  std::optional<Duration> writer_age;
  /// Lets vacuum delete old files that no writer of the table's format would have made, as Spark's does.
  bool delete_foreign = false;
  /// A local file that gets a line for each deletion, durably, before it happens.
  std::optional<std::string> deleted_list;

  /// Spreads rewriting, listing and deleting over machines that share the table's storage. Planning, commits
  /// and dry runs stay here.
  TaskRunner cluster;

  ProgressCallback progress;
  /// Once true, the run stops soon and removes its uncommitted outputs.
  const std::atomic<bool>* stop = nullptr;
};

}  // namespace dredge
