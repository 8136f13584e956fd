#include <fmt/format.h>

#include "base/text.h"
#include "model/access.h"
#include "ops/deleter.h"
#include "ops/sweep.h"
#include "store/listed_store.h"

namespace dredge {
namespace {

/// Older snapshots are the way back from a damaged one, so they stay until it is mended.
void require_live_files(const Context& context, Table& table) {
  constexpr size_t kFilesAtOnce = 8192;
  Territory territory(context, table);
  std::vector<std::string> paths;
  const auto look_up = [&] {
    context.workers.for_each("", paths.size(), [&](size_t i) {
      const std::string location = table.locate(paths[i]);
      // The territory remembers which folders are within reach.
      if (territory.path_of(location) && !context.store.stat(location))
        require_present(context.store, location);
    });
    paths.clear();
  };
  table.live_files([&](const DataFile& file) {
    paths.push_back(file.path);
    if (paths.size() == kFilesAtOnce) look_up();
  });
  look_up();
}

std::string describe_expiry(const Sweep& sweep, const Expiry& expiry) {
  const bool deleted = sweep.report.deleted.files > 0;
  if (expiry.versions == 0 && expiry.refs == 0) {
    return deleted ? describe_deleted(sweep) : "nothing is old enough to expire";
  }
  return fmt::format("{} {}{}{}", sweep.dry_run ? "would expire" : "expired",
                     counted(expiry.versions, "version"),
                     expiry.refs > 0 ? " and " + counted(expiry.refs, "ref") : "",
                     deleted ? "; " + describe_deleted(sweep) : "");
}

}  // namespace

void expire_table(const Sweep& sweep) {
  const bool releases_data = sweep.table.retention_policy().min_snapshots.has_value();
  ListedStore store(sweep.context.store);
  const Context context = through(store, sweep.context);
  if (releases_data) {
    store.list_ahead(sweep.table.root());
    sweep.table.refresh();
    require_live_files(context, sweep.table);
  }
  const Expiry expiry = sweep.table.expire(sweep.retention);
  sweep.report.commits = expiry.commits;
  sweep.report.changed = expiry.commits > 0;
  sweep.report.versions_expired = expiry.versions;

  Territory territory(context, sweep.table);
  Deleter(context, territory, sweep, sweep.retention.now(context.clock)).release(expiry.released);
  // A log expires by deletion alone.
  if (!sweep.report.changed) sweep.report.versions_expired = 0;
  sweep.report.summary = describe_expiry(sweep, sweep.report.changed ? expiry : Expiry{});
}

}  // namespace dredge
