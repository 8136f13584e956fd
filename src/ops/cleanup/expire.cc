#include <unordered_set>

#include "ops/cleanup/cleanup.h"
#include "ops/cleanup/deleter.h"

namespace dredge {
namespace {

/// Throws Error(damaged) if a data or delete file of the current snapshot is missing. Older snapshots are the
/// way to recover from a damaged one, so they must stay until it is repaired.
void require_live_files(const Context& context, CleanableTable& table) {
  constexpr size_t kFilesAtOnce = 8192;
  TableBoundary boundary(context, table);
  std::vector<std::string> locations;
  const auto look_up = [&] {
    context.workers.for_each("", locations.size(), [&](size_t i) {
      const std::string& location = locations[i];
      // The boundary caches which folders are on a reachable store, so it is asked first.
      if (boundary.path_of(location) && !context.store.stat(location))
        require_present(context.store, location);
    });
    locations.clear();
  };
  std::unordered_set<std::string> delete_files;
  std::unordered_set<std::shared_ptr<const Partition>> partitions;
  const auto add_deletes = [&](const auto& deletes) {
    for (const auto& file : deletes) {
      if (delete_files.insert(file->location).second) locations.push_back(file->location);
    }
  };
  table.live_files([&](const DataFile& file) {
    locations.push_back(table.locate(file.path));
    add_deletes(file.deletes);
    if (!file.partition->deletes.empty() && partitions.insert(file.partition).second)
      add_deletes(file.partition->deletes);
    if (locations.size() >= kFilesAtOnce) look_up();
  });
  look_up();
}

}  // namespace

CleanupResult expire_table(Cleanup& cleanup, bool checks_files) {
  if (cleanup.table.format().expires_snapshots) {
    cleanup.store.list_ahead(cleanup.table.root());
    cleanup.table.refresh();
    if (checks_files) require_live_files(cleanup.context, cleanup.table);
  }
  const Expiry expiry = cleanup.table.expire(cleanup.retention);
  CleanupResult outcome = cleanup_result_of([&](CleanupResult& result) {
    result.commits = expiry.commits;
    Deleter(cleanup, Step::expire, cleanup.retention.now(cleanup.context.clock), result)
        .release(expiry.released);
  });
  // A log expires by deletion alone, so no version has expired if nothing was deleted.
  if (!outcome.changed()) return outcome;
  outcome.versions_expired = expiry.versions;
  outcome.refs_expired = expiry.refs;
  return outcome;
}

}  // namespace dredge
