#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "dredge/report.h"
#include "ops/cleanup/table_boundary.h"
#include "storage/listed_store.h"
#include "table/access.h"

namespace dredge {

/// A CleanupResult says what expire or vacuum did, even if it then failed.
struct CleanupResult {
  int commits = 0;
  int64_t versions_expired = 0;
  int64_t refs_expired = 0;
  Tally deleted;
  /// A dry run lists here the files that a real run would delete.
  std::vector<std::string> would_delete;
  std::vector<Kept> kept;
  std::optional<Error> error;

  [[nodiscard]] bool changed() const { return commits > 0 || deleted.files > 0; }
};

/// A Cleanup is the view of a table that one step plans and deletes with. It lists each remote folder only
/// once, so it must not be used for a second step.
class Cleanup {
 public:
  Cleanup(const Context& real, CleanableTable& cleaned, Retention kept)
      : store(real.store), context(with_store(store, real)), table(cleaned), retention(std::move(kept)) {}

  /// Returns the boundary that the table had when this was first called.
  TableBoundary& boundary() { return boundary_ ? *boundary_ : boundary_.emplace(context, table); }

  ListedStore store;
  const Context context;
  CleanableTable& table;
  const Retention retention;

 private:
  std::optional<TableBoundary> boundary_;
};

/// Drops history that is older than the retention, and deletes the files that only this history used.
/// With `checks_files`, snapshots expire only if no live file is missing.
CleanupResult expire_table(Cleanup& cleanup, bool checks_files = true);

/// A VacuumPlan says which files below the root no retained version needs.
struct VacuumPlan {
  /// The retention was counted back from this time.
  Timestamp decided_at;
  std::vector<ListedFile> garbage;
  /// This is true if commits removed some of the garbage. The rest was never committed.
  bool has_removed_files = false;
  /// These are the superseded metadata, and what must be done before removed files are deleted.
  VacuumFindings findings;
  std::vector<Kept> kept;
  int64_t nested_tables = 0;
  /// These folders of the table lie outside its root, and may be shared.
  std::vector<std::string> unsearched_folders;

  [[nodiscard]] bool is_empty() const {
    return garbage.empty() && findings.released.files.empty() && findings.released.in_order.empty();
  }
};

/// Lists the table's folder, and decides about each file. It changes nothing. With `delete_foreign`, old
/// files that no writer of the table would have made are garbage too.
VacuumPlan plan_vacuum(Cleanup& cleanup, bool delete_foreign);
/// Deletes the plan's files. The table must not have been reloaded since it was planned.
CleanupResult execute_vacuum(Cleanup& cleanup, const VacuumPlan& plan);

/// Runs `work` to fill a result, and puts any failure into that result.
CleanupResult cleanup_result_of(const std::function<void(CleanupResult&)>& work);
/// Throws Error(damaged) if a file that the current version needs is missing. A file on a store that this run
/// cannot reach is not checked.
void require_present(Store& store, const std::string& location);

}  // namespace dredge
