#include "table/iceberg/snapshot_walker.h"

#include <mutex>

#include "table/access.h"
#include "table/iceberg/manifest.h"

namespace dredge::iceberg {
namespace {

template <typename Read>
auto read_or_skip(SnapshotWalker::OnDamage on_damage, Read read) -> decltype(read()) {
  try {
    return read();
  } catch (const Error& error) {
    if (on_damage == SnapshotWalker::OnDamage::fail || error.kind() != ErrorKind::damaged) throw;
    return {};
  }
}

}  // namespace

void SnapshotWalker::pass_over_manifests_of(const Snapshot* snapshot) {
  for (ManifestFile& manifest : read_manifest_list(table_, snapshot))
    manifests_.insert(std::move(manifest.path));
}

void SnapshotWalker::extend(std::span<const Snapshot* const> snapshots, const Visitor& visit,
                            OnDamage on_damage) {
  std::vector<const Snapshot*> unread;
  for (const Snapshot* snapshot : snapshots) {
    const std::string& list = snapshot->manifest_list;
    if (!list.empty() && !lists_.insert(list).second) continue;
    if (!list.empty()) visit(list);
    unread.push_back(snapshot);
  }
  const Workers workers = readers_at(table_.context(), table_.catalog().root());
  std::mutex mutex;
  std::vector<ManifestFile> found;
  workers.for_each("reading manifest lists", unread.size(), [&](size_t i) {
    auto manifests = read_or_skip(on_damage, [&] { return read_manifest_list(table_, unread[i]); });
    const std::scoped_lock lock(mutex);
    for (ManifestFile& manifest : manifests) {
      if (manifests_.insert(manifest.path).second) found.push_back(std::move(manifest));
    }
  });
  workers.for_each("reading manifests", found.size(), [&](size_t i) {
    const Manifest manifest =
        read_or_skip(on_damage, [&] { return read_manifest(table_, found[i], Detail::paths); });
    const std::scoped_lock lock(mutex);
    visit(found[i].path);
    for (const ManifestEntry& entry : manifest.entries) visit(entry.path);
  });
}

std::vector<const Snapshot*> snapshots_where(const Metadata& metadata,
                                             const std::function<bool(const Snapshot&)>& choose) {
  std::vector<const Snapshot*> chosen;
  for (const Snapshot& snapshot : metadata.snapshots) {
    if (choose(snapshot)) chosen.push_back(&snapshot);
  }
  return chosen;
}

}  // namespace dredge::iceberg
