#include "table/delta/locked_commits.h"

#include <algorithm>

#include "base/random.h"
#include "base/text.h"
#include "table/access.h"

namespace dredge::delta {

LockTable* LockedCommits::table() const {
  if (!table_) table_ = log_.store().lock_table(log_.root());
  return table_->get();
}

std::vector<LockEntry> LockedCommits::entries(int most) const {
  if (!spelling_.empty()) return table()->newest(spelling_, most);
  // Writers that spell the location differently do not exclude each other, so the latest writer's counts.
  const std::vector<std::string> spellings = table()->spellings(log_.root());
  std::vector<std::vector<LockEntry>> found(spellings.size());
  readers_at(log_.context(), log_.root()).unstoppable().for_each("", found.size(), [&](size_t i) {
    found[i] = table()->newest(spellings[i], most);
  });
  const auto latest = std::ranges::max_element(
      found, {}, [](const auto& each) { return each.empty() ? "" : each.front().file_name; });
  if (!latest->empty()) spelling_ = latest->front().table;
  return std::move(*latest);
}

std::string LockedCommits::spelling() const {
  return !spelling_.empty() || !entries(1).empty() ? spelling_ : table()->stated_spelling(log_.root());
}

bool LockedCommits::exists(const std::string& name) const {
  return log_.store().stat_as(EntryKind::file, log_.path(name)).has_value();
}

bool LockedCommits::finish(int64_t version) const {
  if (table() == nullptr) return false;
  const std::string name = commit_name(version);
  const std::vector<LockEntry> newest = entries(1);
  if (newest.empty() || newest.front().file_name < name) return false;
  if (exists(name)) return true;
  const LockEntry& entry = newest.front();
  if (entry.file_name != name || entry.is_complete) {
    refuse(
        "{}: {} says that {} was committed, but the log lacks {}; if the table was dropped and made again, "
        "delete the entries whose tablePath is {}, and otherwise restore the log",
        log_.root(), table()->name(), entry.file_name, name, entry.table);
  }
  const bool is_in_log =
      !entry.staged_path.starts_with('/') && !std::ranges::contains(split(entry.staged_path, '/'), "..");
  const auto actions = is_in_log ? log_.store().read_if_present(log_.path(entry.staged_path)) : std::nullopt;
  if (!actions) {
    // A writer may delete the staged file once it has copied it.
    if (exists(name)) return true;
    damaged("{}: {} gives version {} to this commit, but it is missing; restore it, or delete that entry",
            log_.path(entry.staged_path), table()->name(), version);
  }
  if (log_.store().put_if_absent(log_.path(name), *actions) == CommitOutcome::unknown)
    fail(ErrorKind::failed, "{}: another writer's unfinished commit could not be copied here; run again",
         log_.path(name));
  if (!log_.context().dry_run) table()->complete(entry);
  return true;
}

CommitOutcome LockedCommits::commit(int64_t version, std::string_view actions) const {
  Store& store = log_.store();
  const std::string name = commit_name(version);
  // A claim under a guessed spelling would exclude nobody, and would pass for a sign of the right one.
  const std::string key = table() == nullptr || log_.context().dry_run ? "" : spelling();
  if (key.empty()) return store.commit(log_.path(name), actions);
  for (const LockEntry& last : table()->newest(key, 1)) {
    if (last.file_name >= name) return CommitOutcome::conflict;
    // An incomplete entry never expires. Once ours has, delta-rs would take it for the newest version.
    if (!last.is_complete) table()->complete(last);
  }
  // An entry expires, and then only the file holds the version.
  if (exists(name)) return CommitOutcome::conflict;
  const LockEntry entry{
      .table = key, .file_name = name, .staged_path = fmt::format(".tmp/{}.{}", name, random_uuid())};
  const std::string staged = log_.path(entry.staged_path);
  // This also proves that the store can make the copy, which must be known before the claim.
  if (store.commit(staged, actions) != CommitOutcome::committed)
    fail(ErrorKind::failed, "{}: the commit could not be staged; run again", staged);
  CommitOutcome claimed = CommitOutcome::unknown;
  try {
    claimed = table()->claim(entry);
  } catch (const Error&) {
    store.remove(staged);
    throw;
  }
  if (claimed == CommitOutcome::conflict) store.remove(staged);
  if (claimed != CommitOutcome::committed) return claimed;
  CommitOutcome outcome = CommitOutcome::unknown;
  try {
    // A writer that takes no lock may still have been first.
    outcome = store.commit(log_.path(name), actions);
  } catch (const std::exception&) {
    return CommitOutcome::unknown;
  }
  if (outcome != CommitOutcome::unknown) tidy_up(entry);
  return outcome;
}

void LockedCommits::tidy_up(const LockEntry& entry) const noexcept {
  try {
    table()->complete(entry);
    log_.store().remove(log_.path(entry.staged_path));
  } catch (const std::exception&) {
    return;  // The version is in the log, and the other writers complete such an entry.
  }
}

}  // namespace dredge::delta
