#include "catalog/hive/pointer.h"

#include <fmt/format.h>

#include <ranges>
#include <span>

#include "catalog/hive/lock.h"

namespace dredge::hive {
namespace {

using iceberg::Metadata;
using thrift::Reply;
using thrift::structure;
using thrift::text;
using thrift::Value;

/// A server that compares the expected metadata location starts its refusal with these words.
constexpr std::string_view kModified = "The table has been modified";

/// A writer that commits back to back would win every race. So after this many losses in a row the lock is
/// kept for the next attempt, though not for long, as there may be none.
constexpr int kLossesBeforeLingering = 2;
constexpr Duration kLingering = std::chrono::seconds{10};

/// Returns the capabilities that a request declares. Without them, Hive 3 refuses even to describe an
/// insert-only table.
Value capabilities() {
  constexpr int kInsertOnlyTables = 2;
  return structure({{1, thrift::list(thrift::Type::int32, {thrift::int32(kInsertOnlyTables)})}});
}

/// Returns whether the server will not show what was asked for. It says so with a MetaException, as it does
/// when its own database fails, but then it names the exception of JDO or DataNucleus.
bool is_denial(const Reply& reply) {
  constexpr int kMetaException = 1;
  return reply.threw(kMetaException) && !reply.error.contains("javax.jdo.") &&
         !reply.error.contains("org.datanucleus.");
}

void add_readable(Client& client, const std::string& database, std::span<const Value> names,
                  std::vector<TableEntry>& tables) {
  const Value list = thrift::list(thrift::Type::text, {names.begin(), names.end()});
  const Reply reply =
      client.ask("get_table_objects_by_name_req",
                 structure({{1, structure({{1, text(database)}, {2, list}, {3, capabilities()}})}}));
  if (is_denial(reply)) {
    // One table that is closed to us fails the whole request.
    for (size_t i = 0; names.size() > 1 && i < names.size(); ++i)
      add_readable(client, database, names.subspan(i, 1), tables);
    return;
  }
  // The database may have been dropped since it was listed.
  constexpr int kUnknownDatabase = 3;
  if (reply.threw(kUnknownDatabase)) return;
  client.check(reply, "read the tables of " + database);
  for (const Value& table : reply.value()[1].items) tables.emplace_back(table);
}

class HivePointer final : public MetadataPointer {
 public:
  HivePointer(Client& client, const TableEntry& entry)
      : client_(client), database_(entry.database()), table_(entry.name()) {}

  [[nodiscard]] std::string identity() const override {
    return fmt::format("{} {}", client_.settings().servers.front().uri, name());
  }

  std::string current() override { return load().summary().metadata_location(); }

  CommitOutcome swap(const std::string& base, const std::string& next, const Metadata& before,
                     const Metadata& after) override {
    std::unique_ptr<TableLock> lock = std::move(lingering_);
    if (!before.properties.flag("engine.hive.lock-enabled").value_or(client_.settings().locks)) {
      lock.reset();
    } else {
      if (!lock) lock = std::make_unique<TableLock>(client_, database_, table_);
      lock->acquire();
    }
    TableEntry entry = load();
    if (entry.summary().metadata_location() != base) return lost_with(std::move(lock));
    losses_ = 0;
    if (!lock) check_server_compares(entry);
    entry.advance(before, next, after, client_.settings());
    if (lock && !lock->is_held()) return CommitOutcome::conflict;

    const std::optional<Reply> reply = alter(entry, base);
    was_answered_ = reply.has_value();
    const CommitOutcome outcome = outcome_of(reply, base);
    if (lock && !lock->is_held()) {
      // Finding our commit would prove nothing: whoever had the lock next may overwrite it, or it theirs.
      fail(ErrorKind::unknown_commit,
           "{}: the metastore's lock expired or could not be confirmed during the commit, so nothing was "
           "deleted; "
           "check the table's history if another writer committed just now, and run again",
           name());
    }
    return outcome;
  }

  [[nodiscard]] bool may_still_land() const override { return !was_answered_; }

 private:
  [[nodiscard]] std::string name() const { return fmt::format("{}.{}", database_, table_); }

  CommitOutcome lost_with(std::unique_ptr<TableLock> lock) {
    ++losses_;
    if (lock && losses_ >= kLossesBeforeLingering) {
      lock->linger(kLingering);
      lingering_ = std::move(lock);
    }
    return CommitOutcome::conflict;
  }

  TableEntry load() {
    auto entry = get_table(client_, database_, table_);
    if (!entry || entry->summary().metadata_location().empty()) {
      fail(ErrorKind::failed, "{}: the table was dropped, renamed or replaced during the run", name());
    }
    return std::move(*entry);
  }

  /// Sends the changed entry once. It asks the server to compare `expected` with the present metadata
  /// location, because a rival may take no lock.
  std::optional<Reply> alter(const TableEntry& entry, const std::string& expected) {
    const thrift::TextMap environment = {{"DO_NOT_UPDATE_STATS", "true"},
                                         {"expected_parameter_key", "metadata_location"},
                                         {"expected_parameter_value", expected}};
    return client_.send_once("alter_table_with_environment_context",
                             structure({{1, text(database_)},
                                        {2, text(table_)},
                                        {3, entry.value()},
                                        {4, structure({{1, thrift::map(environment)}})}}));
  }

  /// Throws Error(refused) unless the server compares the expected value before it commits. An older server
  /// ignores that value, and none tells its version. So this asks for a change that every server refuses,
  /// expecting a wrong value, and sees which of the two is the reason given.
  void check_server_compares(TableEntry entry) {
    if (compares_ == client_.uri()) return;
    entry.add_partition_key();
    const std::optional<Reply> reply = alter(entry, "no location");
    if (!reply)
      fail(ErrorKind::failed, "{}: the metastore stopped answering before the commit; run again", name());
    if (reply->error.contains(kModified)) {
      compares_ = client_.uri();
      return;
    }
    refuse(
        "{}: engine.hive.lock-enabled is false, but {} does not compare before it commits, so writers can "
        "overwrite each other; upgrade it to a release with HIVE-26882 (2.3.10, 4.0), or turn locks on for "
        "all "
        "writers (it said: {})",
        name(), client_.uri(), reply->error);
  }

  /// Works out the outcome of an `alter`. Even an exception may follow a change, since the server repeats a
  /// call whose database failed it.
  CommitOutcome outcome_of(const std::optional<Reply>& reply, const std::string& base) {
    if (reply && !reply->failed) return CommitOutcome::committed;
    try {
      // A request whose reply was lost may still land, and had better do so before the lock is released.
      net::Backoff pause(client_.context().clock, client_.context().workers);
      do {
        if (current() != base) return CommitOutcome::unknown;
      } while (!reply && pause.again());
    } catch (const std::exception&) {
      return CommitOutcome::unknown;
    }
    if (reply) client_.check(*reply, "alter " + name());
    return CommitOutcome::unknown;
  }

  Client& client_;
  std::string database_;
  std::string table_;
  /// This is the URI of the server that is known to compare the expected value.
  std::string compares_;
  bool was_answered_ = false;
  int losses_ = 0;
  std::unique_ptr<TableLock> lingering_;
};

}  // namespace

std::optional<TableEntry> get_table(Client& client, const std::string& database, const std::string& table) {
  constexpr int kNoSuchObject = 2;
  const Reply reply =
      client.ask("get_table_req",
                 structure({{1, structure({{1, text(database)}, {2, text(table)}, {3, capabilities()}})}}));
  if (reply.threw(kNoSuchObject)) return std::nullopt;
  client.check(reply, fmt::format("read {}.{}", database, table));
  return TableEntry(reply.value()[1]);
}

std::vector<TableEntry> readable_tables(Client& client, const std::string& database) {
  constexpr size_t kTablesInRequest = 100;
  const Reply names = client.ask("get_all_tables", structure({{1, text(database)}}));
  if (is_denial(names)) return {};
  client.check(names, "list the tables of " + database);
  std::vector<TableEntry> tables;
  for (const auto& some : names.value().items | std::views::chunk(kTablesInRequest))
    add_readable(client, database, some, tables);
  return tables;
}

std::unique_ptr<MetadataPointer> hive_pointer(Client& client, const TableEntry& entry) {
  return std::make_unique<HivePointer>(client, entry);
}

}  // namespace dredge::hive
