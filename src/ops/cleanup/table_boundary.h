#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/flat_index.h"
#include "table/neighbours.h"
#include "table/table.h"

namespace dredge {

/// A TableBoundary decides which paths belong to a table. A path here is a location in its canonical
/// spelling. It is safe to call from many threads.
class TableBoundary {
 public:
  /// Throws Error(refused) if the run has a catalog whose other tables cannot be found.
  TableBoundary(const Context& context, const CleanableTable& table);

  [[nodiscard]] const std::string& root() const { return folders_.front(); }

  /// Returns the path of `location`, resolving links in its folders but not in the file itself. It returns
  /// nothing for a location on another store.
  std::optional<std::string> path_of(const std::string& location);
  /// Returns the innermost of the table's own folders that contains `path`, if any does.
  [[nodiscard]] std::optional<std::string_view> home_of(std::string_view path) const;
  /// Returns whether the file lies below one of the table's folders and outside any table that is nested
  /// there.
  bool owns(std::string_view path);
  /// Returns whether a folder below the table's own belongs to another table. `names` are the folder's
  /// entries.
  bool is_nested_table(const std::string& folder, std::span<const std::string> names);
  /// Returns why another table may have files at this path from the root, or an empty string if nothing
  /// suggests that.
  [[nodiscard]] std::string_view reason_to_share(std::string_view relative_path) const;
  /// Reads the other tables' manifests, and records the folders in which those tables have files. This is
  /// slow, so call it only when an orphan is about to be deleted.
  void search_manifests_of_neighbours();
  /// Records that a table with this id has left metadata in the root. If that table is a neighbour, the whole
  /// root counts as shared.
  void note_foreign_metadata(const std::string& id);

  /// Throws Error(refused) if another table, of any format, has the same root, or if the catalog has this
  /// table under a second name. The other table or entry may use any file here.
  void check_unshared();

 private:
  /// Records the neighbours that overlap this table. `use` words what a neighbour does with a folder, such as
  /// "also writes to", for the report.
  void add_neighbours(const Neighbours& neighbours, std::string_view use);
  void add_enclosing_table();
  bool lies_in_nested_table(std::string_view folder, std::string_view home);

  Store& store_;
  const CleanableTable& table_;
  /// These are the table's own folders, with the root first.
  std::vector<std::string> folders_;
  /// These catalog entries have this table's root or id. They include the table's own entry.
  std::set<std::string> entries_;
  /// These are the roots of the catalog's tables that lie below `folders_`, with doubled slashes merged.
  std::set<std::string, std::less<>> nested_roots_;
  /// This maps each folder in which other tables may have files, by its path from the root, to the reason.
  std::map<std::string, std::string, std::less<>> shared_folders_;
  std::shared_ptr<const Neighbours> neighbours_;
  std::mutex mutex_;
  std::unordered_map<std::string, std::optional<std::string>, TextHash, std::equal_to<>> canonical_folders_;
  std::map<std::string, bool, std::less<>> nested_;
};

}  // namespace dredge
