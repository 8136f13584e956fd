#pragma once

#include <functional>
#include <span>
#include <string>
#include <unordered_set>

#include "table/iceberg/handle.h"

namespace dredge::iceberg {

/// A SnapshotWalker walks from snapshots to the files that they need. It reads each manifest list and
/// manifest only once, however many calls and snapshots share it.
class SnapshotWalker {
 public:
  enum class OnDamage { fail, skip };
  /// A Visitor receives the recorded paths of manifest lists, manifests, and live data and delete files, the
  /// last perhaps more than once. It is called from any thread, one call at a time.
  using Visitor = std::function<void(const std::string& path)>;

  explicit SnapshotWalker(const Handle& table) : table_(table) {}

  /// Visits the files of `snapshots` that earlier calls have not reached through the same list or manifest.
  void extend(std::span<const Snapshot* const> snapshots, const Visitor& visit,
              OnDamage on_damage = OnDamage::fail);
  /// Makes later calls leave out the manifests of this snapshot, which may be null.
  void pass_over_manifests_of(const Snapshot* snapshot);
  /// These return whether the walk has met this recorded path as a manifest, or as a manifest list.
  [[nodiscard]] bool is_manifest(const std::string& path) const { return manifests_.contains(path); }
  [[nodiscard]] bool is_list(const std::string& path) const { return lists_.contains(path); }

 private:
  const Handle& table_;
  std::unordered_set<std::string> lists_;
  std::unordered_set<std::string> manifests_;
};

/// Returns the table's snapshots for which `choose` is true.
std::vector<const Snapshot*> snapshots_where(const Metadata& metadata,
                                             const std::function<bool(const Snapshot&)>& choose);

}  // namespace dredge::iceberg
