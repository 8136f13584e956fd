#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "table/context.h"

namespace dredge {

/// Returns whether the user or the table's owner vouches that no writer overwrites a commit on an object
/// store.
bool allows_unsafe_commit(const Context& context, const Settings& properties);

/// OwnCommits remembers the files that this run has committed by path, where another writer could overwrite
/// them. Spark and Java's Iceberg check that a name is free and then write it, on S3 and on a local disk.
class OwnCommits {
 public:
  explicit OwnCommits(const Context& context) : context_(context) {}

  void record(const std::string& location, std::string_view bytes, const Settings& properties);
  /// Reads back the newest commit and those not yet read back. Throws Error(failed) if one holds other bytes,
  /// since a checkpoint or a deletion that relied on it would then lose the other writer's rows.
  void confirm();

 private:
  struct Commit {
    std::string location;
    size_t hash = 0;
  };

  const Context& context_;
  std::vector<Commit> commits_;
};

}  // namespace dredge
