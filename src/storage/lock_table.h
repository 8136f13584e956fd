#pragma once

#include <string>
#include <vector>

#include "storage/store.h"

namespace dredge {

/// A LockEntry gives a version of a Delta table to the commit in a staged file.
struct LockEntry {
  /// This is the table's location, exactly as its writers spell it.
  std::string table;
  std::string file_name;
  /// The staged file's path starts in the log's folder.
  std::string staged_path;
  /// This is true once the commit has been copied into the log.
  bool is_complete = false;
};

/// A LockTable picks the winner among writers whose store cannot, as DynamoDB does for Spark and delta-rs on
/// S3. Failures throw an Error that names it.
class LockTable {
 public:
  virtual ~LockTable() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  /// Returns how long an entry is kept at least, once it is complete.
  [[nodiscard]] virtual Duration lifetime() const = 0;
  /// Returns each way in which writers may spell a table's location.
  [[nodiscard]] virtual std::vector<std::string> spellings(const std::string& root) const = 0;
  /// Returns the spelling that the settings state, or an empty string if they leave it open.
  [[nodiscard]] virtual std::string stated_spelling(const std::string& root) const = 0;

  /// Returns the table's last entries, newest first.
  virtual std::vector<LockEntry> newest(const std::string& table, int most) = 0;
  /// Adds the entry unless its version has one. Throws only when it was certainly not added.
  virtual CommitOutcome claim(const LockEntry& entry) = 0;
  virtual void complete(const LockEntry& entry) = 0;
};

}  // namespace dredge
