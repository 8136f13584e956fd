#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dredge/report.h"
#include "model/table.h"
#include "ops/last_check.h"
#include "ops/sweep.h"
#include "ops/territory.h"

namespace dredge {

/// The one place where a table's files are destroyed. It counts what it deletes and what it spares in the
/// sweep, also when it throws. Failed deletions throw Error(failed).
class Deleter {
 public:
  /// The sweep's table is at the state that gave the files up, at `decided_at`.
  Deleter(const Context& context, Territory& territory, const Sweep& sweep, Timestamp decided_at)
      : context_(context),
        territory_(territory),
        last_check_(context, sweep.table, sweep.report.step, sweep.retention, decided_at),
        dry_run_(sweep.dry_run),
        report_(sweep.report),
        kept_(sweep.kept) {}

  /// Spares links, files that are not the table's own, and files that are needed under another spelling.
  void release(const Released& released);
  /// For files that a listing of the root found, and that nothing needs.
  void sweep(std::span<const ListedFile> garbage);

 private:
  struct Target {
    /// Empty if the file is already gone.
    std::string path;
    int64_t size = 0;
    /// Why it must stay, if it must.
    std::string_view obstacle;
  };

  std::vector<Target> examine(std::span<const std::string> locations);
  Target examine(const std::string& location);
  void spare_needed(const Released& released, std::span<std::vector<Target>> groups);
  void delete_all(std::span<const Target> targets);
  /// Gives the failures.
  std::vector<Error> delete_batch(std::span<const Target* const> batch);
  void announce(std::span<const std::string> paths) const;
  void delete_in_order(std::span<const Target> targets, const std::function<void()>& prepare);
  void note_spared(const Target& target, std::string_view reason);
  void count_deleted(const Target& target);
  void remove_emptied_folders(std::span<const Target> targets);

  const Context& context_;
  Territory& territory_;
  LastCheck last_check_;
  bool dry_run_;
  StepReport& report_;
  std::vector<Kept>& kept_;
};

/// Takes a file's place in the list, and its failure if it had one. One call at a time.
using RemovalVisitor = std::function<void(size_t, const std::optional<Error>&)>;
/// The last step of a Deleter, which a task may take for it.
void remove_files(const Context& context, const std::string& root, std::span<const std::string> paths,
                  const RemovalVisitor& visit);

/// Removes files that this run wrote and certainly did not commit, even after a stop. What it cannot remove
/// is left for vacuum, so that the failure that led here is the one reported.
void discard_uncommitted(const Context& context, std::span<const std::string> locations);

}  // namespace dredge
