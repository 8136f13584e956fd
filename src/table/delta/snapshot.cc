#include "table/delta/snapshot.h"

#include <algorithm>
#include <ranges>

#include "base/bytes.h"
#include "base/json.h"
#include "config/registry.h"
#include "storage/location.h"
#include "table/delta/commit_summary.h"
#include "table/delta/definition.h"
#include "table/delta/statistics.h"

namespace dredge::delta {
namespace {

constexpr int64_t kMostParts = 1024;
/// It takes this many file actions to be worth starting a thread.
constexpr int64_t kActionsPerThread = 2048;
constexpr int64_t kMostWaitingActions = 8 * kActionsPerThread;

bool is_file_action(const Action& action) { return action.kind == "add" || action.kind == "remove"; }

Metadata parse_metadata(const Json& action) {
  Metadata metadata{.id = optional_string(action, "id"),
                    .provider = optional_string(member(action, "format"), "provider"),
                    .schema_string = optional_string(action, "schemaString"),
                    .configuration = string_map(action, "configuration")};
  for (const Json& name : member(action, "partitionColumns")) {
    metadata.partition_columns.push_back(name.get<std::string>());
  }
  return metadata;
}

}  // namespace

PartitionValues parse_partition_values(const Json& action) {
  PartitionValues values;
  for (const auto& [name, value] : member(action, "partitionValues").items()) {
    values[name] = value.is_null() ? std::nullopt : std::optional(value.get<std::string>());
  }
  return values;
}

// An absolute path is the same file with and without `file:`.
FileKey::FileKey(std::string_view logged_path, std::string unique_id)
    : path(local_path(logged_path).value_or(logged_path)), vector_id(std::move(unique_id)) {}

FileKey::FileKey(const FileEntry& entry)
    : FileKey(entry.path, entry.vector ? entry.vector->unique_id() : "") {}

FileKey key_of(const Json& action) {
  return {required_string(action, "path"),
          vector_of(action).transform(&VectorDescriptor::unique_id).value_or("")};
}

std::optional<size_t> Snapshot::Part::place_of(const FileKey& key, size_t hash) const {
  return index.find(hash, [&](size_t place) { return FileKey(entries[place]) == key; });
}

/// A Replay deals file actions out to their parts in the order of the log, and reconciles the parts in
/// parallel.
class Snapshot::Replay {
 public:
  Replay(Snapshot& snapshot, const Log& log, bool is_checkpoint)
      : snapshot_(snapshot),
        log_(log),
        // Our own commit is read back even after a request to stop.
        workers_(log.context().workers.unstoppable()),
        is_checkpoint_(is_checkpoint),
        queues_(snapshot.parts_.size()) {}

  void add(FileEntry entry) {
    const size_t hash = FileKey(entry).hash();
    queues_[snapshot_.part_of(hash)].emplace_back(hash, std::move(entry));
    ++waiting_;
    if (waiting_ == kMostWaitingActions) flush();
  }

  void flush() {
    int64_t files = waiting_;
    for (const Part& part : snapshot_.parts_) files += std::ssize(part.entries);
    log_.make_room_for(files);
    workers_.at_most(waiting_ / kActionsPerThread).for_each("", queues_.size(), [&](size_t part) {
      for (auto& [hash, entry] : queues_[part]) reconcile(snapshot_.parts_[part], hash, std::move(entry));
      queues_[part].clear();
    });
    waiting_ = 0;
  }

 private:
  void reconcile(Part& part, size_t hash, FileEntry entry) const {
    const auto place = part.place_of(FileKey(entry), hash);
    if (!place) {
      part.index.add(hash, part.entries.size());
      part.entries.push_back(std::move(entry));
    } else if (!is_checkpoint_ || !part.entries[*place].live) {
      // The rows of a checkpoint have no order, so there a tombstone cannot overrule an add.
      part.entries[*place] = std::move(entry);
    }
  }

  Snapshot& snapshot_;
  const Log& log_;
  Workers workers_;
  bool is_checkpoint_;
  std::vector<std::vector<std::pair<size_t, FileEntry>>> queues_;
  int64_t waiting_ = 0;
};

Snapshot::Snapshot(const Log& log)
    : parts_(std::min(count_of(log.context().conf, setting::kSnapshotPartitions), kMostParts)) {}

size_t Snapshot::part_of(size_t hash) const {
  // The upper half of the hash is used, so that the choice of a part says nothing about the bucket within it.
  return (hash >> 32) % parts_.size();
}

Snapshot Snapshot::load(const Log& log, const LogListing& listing, int64_t version) {
  const int64_t missing = listing.run_start(version) - 1;
  std::optional<Error> first_failure;
  for (const Checkpoint& checkpoint : listing.checkpoints | std::views::reverse) {
    if (checkpoint.version > version || checkpoint.version < missing) continue;
    Snapshot snapshot(log);
    try {
      Replay replay(snapshot, log, /*is_checkpoint=*/true);
      log.read_checkpoint(checkpoint, Detail::row_counts, [&](const Action& action) {
        snapshot.live_files_in_base_ += action.kind == "add" ? 1 : 0;
        snapshot.apply(action, replay);
      });
      replay.flush();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::damaged) throw;
      if (!first_failure) first_failure = error;
      continue;
    }
    snapshot.base_ = checkpoint;
    snapshot.version_ = checkpoint.version;
    snapshot.advance(log, version);
    return snapshot;
  }
  if (missing >= 0 && first_failure) {
    damaged("{}; the log has nothing older to fall back on, so restore it from a backup",
            first_failure->unworded());
  }
  if (missing >= 0) {
    damaged("{}: the log entry is missing, and no checkpoint covers it; restore it from a backup",
            log.path(commit_name(missing)));
  }
  Snapshot snapshot(log);
  snapshot.advance(log, version);
  return snapshot;
}

void Snapshot::advance(const Log& log, int64_t version) {
  Replay replay(*this, log, /*is_checkpoint=*/false);
  log.read_commits(version_ + 1, version, [&](const Action& action) { apply(action, replay); });
  replay.flush();
  version_ = version;
  if (!protocol_ || !metadata_) {
    damaged("{}: the log has no {} action", log.path(commit_name(0)), protocol_ ? "metaData" : "protocol");
  }
}

void Snapshot::apply(const Action& action, Replay& replay) {
  const Json& body = action.body;
  if (is_file_action(action)) {
    if (action.commit && (commits_.empty() || commits_.rbegin()->second != action.commit))
      commits_.emplace_hint(commits_.end(), file_actions_, *action.commit);
    replay.add(parse_file(action));
  } else if (action.kind == "txn") {
    transactions_[required_string(body, "appId")] = {required_int(body, "version"),
                                                     optional_int(body, "lastUpdated"), action.commit};
  } else if (action.kind == "commitInfo" && action.commit) {
    if (reset_by(body) != Reset::none) last_reset_ = *action.commit;
  } else if (action.kind == "protocol") {
    protocol_ = parse_protocol(body);
    protocol_action_ = std::make_shared<Json>(body);
  } else if (action.kind == "metaData") {
    metadata_ = parse_metadata(body);
    metadata_action_ = std::make_shared<Json>(body);
  } else if (action.kind == "domainMetadata" && member(body, "removed") == true) {
    domains_.erase(required_string(body, "domain"));
  } else if (action.kind == "domainMetadata") {
    domains_[required_string(body, "domain")] = optional_string(body, "configuration");
  }
}

FileEntry Snapshot::parse_file(const Action& action) {
  const Json& body = action.body;
  FileEntry entry{
      .path = required_string(body, "path"), .ordinal = file_actions_++, .live = action.kind == "add"};
  if (entry.path.empty()) damaged("a file action has an empty path");
  if (auto vector = vector_of(body)) entry.vector = std::make_shared<VectorDescriptor>(std::move(*vector));
  if (entry.live) {
    entry.size = required_int(body, "size");
    // The time only guides compaction, so a table that records it oddly is still read.
    const Json& modified = member(body, "modificationTime");
    if (modified.is_number_integer()) entry.modified = from_millis(modified.get<int64_t>());
    entry.rows = recorded_rows(body);
    entry.base_row_id = optional_int(body, "baseRowId");
    entry.row_commit_version = optional_int(body, "defaultRowCommitVersion");
    entry.partition = share_partition(body);
    const std::string provider = optional_string(body, "clusteringProvider");
    entry.clustered_by_another = !provider.empty() && provider != kClusteringProvider;
  } else {
    entry.removed_at = from_millis(optional_int(body, "deletionTimestamp").value_or(0));
  }
  return entry;
}

const PartitionValues* Snapshot::share_partition(const Json& add) {
  std::string key;
  for (const auto& [name, value] : member(add, "partitionValues").items()) {
    append_varint(key, name.size());
    key += name;
    const std::string_view text = value.is_null() ? std::string_view() : value.get_ref<const std::string&>();
    append_varint(key, value.is_null() ? 0 : text.size() + 1);
    key += text;
  }
  auto known = partitions_.find(key);
  if (known == partitions_.end()) known = partitions_.emplace(key, parse_partition_values(add)).first;
  return &known->second;
}

void Snapshot::reread_actions(const Log& log, const ActionVisitor& visit) const {
  // This holds the action at each place in the replay, or null if a later one overruled it.
  std::vector<const FileEntry*> standing(file_actions_);
  for (const FileEntry& entry : entries()) standing[entry.ordinal] = &entry;
  // Reading starts at the first action that stands, which after a compaction skips the checkpoint and the
  // older commits.
  const auto first = std::ranges::find_if(standing, std::identity()) - standing.begin();
  const auto next_commit = commits_.upper_bound(first);
  const bool needs_base = next_commit == commits_.begin();

  int64_t ordinal = needs_base ? 0 : std::prev(next_commit)->first;
  const auto replaced = [&] {
    fail(ErrorKind::conflict, "{}: a file of the log was replaced while it was read; run again",
         log.folder());
  };
  const auto sift = [&](const Action& action) {
    if (!is_file_action(action)) return;
    if (ordinal == file_actions_) replaced();
    const FileEntry* entry = standing[ordinal++];
    if (entry == nullptr) return;
    if (key_of(action.body) != FileKey(*entry) || entry->live != (action.kind == "add")) replaced();
    visit(action);
  };
  if (needs_base && base_) log.read_checkpoint(*base_, Detail::statistics, sift);
  if (!commits_.empty())
    log.read_commits((needs_base ? next_commit : std::prev(next_commit))->second, version_, sift);
  if (ordinal != file_actions_) replaced();
  Json protocol = *protocol_action_;
  Json metadata = *metadata_action_;
  visit({.kind = "protocol", .body = protocol});
  visit({.kind = "metaData", .body = metadata});
}

int64_t Snapshot::live_count() const { return std::ranges::count_if(entries(), &FileEntry::live); }

std::vector<const FileEntry*> Snapshot::live_files() const {
  std::vector<const FileEntry*> files(file_actions_);
  for (const FileEntry& entry : entries()) {
    if (entry.live) files[entry.ordinal] = &entry;
  }
  std::erase(files, nullptr);
  return files;
}

const FileEntry* Snapshot::find(const FileKey& key) const {
  const size_t hash = key.hash();
  const Part& part = parts_[part_of(hash)];
  const auto place = part.place_of(key, hash);
  return place ? &part.entries[*place] : nullptr;
}

}  // namespace dredge::delta
