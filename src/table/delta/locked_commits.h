#pragma once

#include <memory>
#include <optional>
#include <string>

#include "storage/lock_table.h"
#include "table/delta/log.h"

namespace dredge::delta {

/// LockedCommits commits as Spark's `S3DynamoDBLogStore` and delta-rs's locking provider do. A writer stages
/// its commit, claims the version in a lock table, and then copies the commit into the log. The claim
/// decides: if the writer dies after it, whoever comes next makes the copy.
class LockedCommits {
 public:
  /// `log` must outlive this object.
  explicit LockedCommits(const Log& log) : log_(log) {}

  /// Returns the lock table, or null if the settings name none.
  [[nodiscard]] LockTable* table() const;
  /// Returns the newest entries under the spelling of the table's location that its writers use.
  [[nodiscard]] std::vector<LockEntry> entries(int most) const;
  /// Returns that spelling, or an empty string if neither an entry nor a setting shows it.
  [[nodiscard]] std::string spelling() const;

  /// Copies the commit that has claimed this version into the log, if it is not there yet. Returns whether
  /// the version exists.
  [[nodiscard]] bool finish(int64_t version) const;
  /// Tries to commit a version, through the lock table if there is one. Throws only if it certainly did not.
  [[nodiscard]] CommitOutcome commit(int64_t version, std::string_view actions) const;

 private:
  [[nodiscard]] bool exists(const std::string& name) const;
  void tidy_up(const LockEntry& entry) const noexcept;

  const Log& log_;
  mutable std::optional<std::shared_ptr<LockTable>> table_;
  /// This stays empty until an entry shows it.
  mutable std::string spelling_;
};

}  // namespace dredge::delta
