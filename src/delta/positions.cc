#include "delta/positions.h"

#include <fmt/format.h>

#include <algorithm>

#include "delta/commit_summary.h"

namespace dredge::delta {
namespace {

/// A `txn` cannot be removed. This is the version that Spark gives an application that has none.
constexpr int64_t kNoPosition = -1;

std::string app_prefix(const std::string& writer) { return writer + "/"; }

Positions positions_among(const std::map<std::string, int64_t>& transactions, const std::string& writer) {
  const std::string prefix = app_prefix(writer);
  Positions positions;
  for (const auto& [app_id, version] : transactions) {
    if (app_id.starts_with(prefix) && version != kNoPosition)
      positions[app_id.substr(prefix.size())] = version;
  }
  return positions;
}

Positions last_committed(const Snapshot& snapshot, const std::string& writer) {
  std::map<std::string, int64_t> versions;
  for (const auto& [app_id, transaction] : snapshot.transactions()) versions[app_id] = transaction.version;
  return positions_among(versions, writer);
}

/// Follows the rows back through the log, across restores, to the writer's commit that they come from.
class PositionSearch {
 public:
  PositionSearch(const Log& log, const std::string& writer, Positions last)
      : log_(log),
        writer_(writer),
        last_(std::move(last)),
        listing_(log.list()),
        commits_(log, listing_.commits.empty() ? INT64_MAX : listing_.commits.front()) {}

  StoredPositions from(int64_t version) {
    std::optional<int64_t> restored;
    while (version >= 0) {
      const auto commit = whole_commit(version);
      if (!commit) return restored ? in_checkpoint(version, *restored) : StoredPositions{.positions = last_};
      // Each of the writer's commits stores all of its positions.
      Positions positions = positions_among(commit->transactions, writer_);
      if (!positions.empty()) return {.positions = std::move(positions)};
      if (commit->reset == Reset::empty && commit->files_added == 0) break;
      if (commit->reset == Reset::none) {
        --version;
        continue;
      }
      if (commit->reset != Reset::restore) {
        return in_doubt(fmt::format(
            "version {} replaced the table, with rows that may or may not hold those ingested before",
            version));
      }
      restored = restored_by(version, *commit);
      if (!restored) return too_far_back();
      version = *restored;
    }
    return rewound(last_);
  }

 private:
  std::optional<CommitSummary> whole_commit(int64_t version) {
    auto commit = commits_.at(version);
    if (commit && commit->damage) throw Error(*commit->damage);
    return commit;
  }

  /// Spark records a restore's time without its zone, so that version is found by having the same files.
  std::optional<int64_t> restored_by(int64_t version, const CommitSummary& restore) {
    if (restore.restored_version && *restore.restored_version < version) return restore.restored_version;
    --version;
    for (size_t difference = restore.changed_files; difference != 0; --version) {
      const auto undone = whole_commit(version);
      if (!undone) return std::nullopt;
      difference ^= undone->changed_files;
    }
    return version;
  }

  /// The writer has no commit after `missing` and up to `restored`, so any checkpoint between them answers.
  [[nodiscard]] StoredPositions in_checkpoint(int64_t missing, int64_t restored) const {
    const auto checkpoint = std::ranges::lower_bound(listing_.checkpoints, missing, {}, &Checkpoint::version);
    if (checkpoint == listing_.checkpoints.end() || checkpoint->version > restored) return too_far_back();
    Positions positions = last_committed(Snapshot::load(log_, listing_, checkpoint->version), writer_);
    return positions.empty() ? rewound(last_) : StoredPositions{.positions = std::move(positions)};
  }

  [[nodiscard]] StoredPositions too_far_back() const {
    return in_doubt("the table was restored to a version whose offsets its log no longer has");
  }

  [[nodiscard]] StoredPositions in_doubt(std::string doubt) const {
    return {.positions = last_, .doubt = std::move(doubt)};
  }

  const Log& log_;
  const std::string& writer_;
  Positions last_;
  LogListing listing_;
  BackwardReader commits_;
};

}  // namespace

StoredPositions positions_in(const Head& head, const std::string& writer) {
  const Snapshot& snapshot = head.snapshot();
  Positions last = last_committed(snapshot, writer);
  if (last.empty()) return {};
  const auto& committed_in = snapshot.transactions().at(app_prefix(writer) + last.begin()->first).commit;
  if (committed_in > snapshot.last_reset()) return {.positions = std::move(last)};
  // The replay has seen that nothing after these two matters.
  const int64_t start = std::max(snapshot.last_reset(), snapshot.base() ? snapshot.base()->version : -1);
  return PositionSearch(head.log(), writer, std::move(last)).from(start);
}

std::map<std::string, int64_t> transactions_for(const Snapshot& snapshot, const Advance& advance) {
  const std::string prefix = app_prefix(advance.writer);
  std::map<std::string, int64_t> transactions;
  for (const auto& [name, _] : last_committed(snapshot, advance.writer))
    transactions[prefix + name] = kNoPosition;
  for (const auto& [name, position] : advance.reached) transactions[prefix + name] = position;
  return transactions;
}

}  // namespace dredge::delta
