#include "storage/s3/dynamodb.h"

#include <algorithm>

#include "base/text.h"
#include "config/catalog_properties.h"
#include "storage/location.h"
#include "storage/s3/aws_profile.h"
#include "storage/s3/aws_service.h"

namespace dredge::s3 {
namespace {

constexpr std::string_view kSparkStore = "io.delta.storage.S3DynamoDBLogStore";

/// LockSettings say which table the other writers lock through, and how it is reached.
struct LockSettings {
  std::string table = "delta_log";
  Duration lifetime = kDay;
  /// This shows how the writers spell a location, as `s3a://PATH` does. It is empty if no setting says.
  std::string form;
  bool is_sparks = false;
  std::string endpoint;
  /// These are for `aws::Caller`, below `dynamodb.`.
  Fields login;
};

/// Gathers the settings under one name each. Spark takes them with or without `spark.` and `hadoop.`, and
/// delta-rs takes its variables as options too, in either case.
Settings lock_settings_in(const Settings& conf, const Settings& hadoop) {
  Fields values;
  for (const Settings* source : {&hadoop, &conf}) {
    for (const auto& [key, value] : source->all()) {
      std::string_view name = key;
      for (const std::string_view prefix : {"spark.", "hadoop."}) {
        if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
      }
      if (!trim(value).empty()) values[name.contains('.') ? std::string(name) : lower(name)] = trim(value);
    }
  }
  return {std::move(values), ErrorKind::usage};
}

bool read_sparks(const Settings& all, LockSettings& lock) {
  const auto names_store = [&](const std::string& key) {
    return all.text("delta.logStore." + key) == kSparkStore;
  };
  std::vector<std::string> schemes{"s3", "s3a", "s3n"};
  if (!names_store("class"))
    std::erase_if(schemes, [&](const std::string& scheme) { return !names_store(scheme + ".impl"); });
  if (schemes.empty()) return false;
  if (schemes.size() == 1) lock.form = schemes.front() + "://PATH";
  const std::string prefix = std::string(kSparkStore) + ".";
  lock.is_sparks = true;
  lock.table = all.text(prefix + "ddb.tableName").value_or(lock.table);
  if (const auto seconds = all.integer(prefix + "ddb.ttl"))
    lock.lifetime = std::chrono::seconds(std::min<int64_t>(*seconds, INT32_MAX));
  // Spark ignores the region of the environment here.
  lock.login["dynamodb.region"] = all.text(prefix + "ddb.region").value_or("us-east-1");
  if (const auto provider = all.text(prefix + "credentials.provider")) {
    for (const auto& [key, value] : with_prefix(all.all(), "fs.s3a.")) {
      if (key == "access.key" || key == "secret.key" || key == "session.token" ||
          key.starts_with("assumed.role."))
        lock.login["dynamodb.fs.s3a." + key] = value;
    }
    lock.login["dynamodb.fs.s3a.aws.credentials.provider"] = *provider;
  }
  return true;
}

bool read_delta_rs(const Settings& all, LockSettings& lock) {
  const auto option = [&](const std::string& name) {
    return either(all.text(lower(name)), aws::variable(name));
  };
  if (lower(option("AWS_S3_LOCKING_PROVIDER").value_or("")) != "dynamodb") return false;
  const std::string table = option("DELTA_DYNAMO_TABLE_NAME").value_or(LockSettings().table);
  if (lock.is_sparks && table != lock.table) {
    fail(ErrorKind::usage,
         "Spark's settings name the lock table {}, but those of delta-rs name {}; writers exclude each other "
         "only through the same one",
         lock.table, table);
  }
  lock.table = table;
  lock.endpoint = option("AWS_ENDPOINT_URL_DYNAMODB").value_or("");
  for (const auto& [property, name] : {std::pair{"region", "AWS_REGION_DYNAMODB"},
                                       {"access-key-id", "AWS_ACCESS_KEY_ID_DYNAMODB"},
                                       {"secret-access-key", "AWS_SECRET_ACCESS_KEY_DYNAMODB"},
                                       {"session-token", "AWS_SESSION_TOKEN_DYNAMODB"}}) {
    if (const auto value = option(name)) lock.login[std::string("dynamodb.") + property] = *value;
  }
  return true;
}

std::string parse_form(const std::string& text) {
  constexpr std::string_view kForms = "s3://PATH s3://PATH/ s3a://PATH s3a://PATH/ s3n://PATH";
  if (!std::ranges::contains(split(kForms, ' '), text))
    fail(ErrorKind::usage, "it must be one of {}", kForms);
  return text;
}

Json as_text(std::string_view text) { return {{"S", text}}; }

class DynamoDbLockTable final : public LockTable {
 public:
  DynamoDbLockTable(net::Client& client, LockSettings settings)
      : settings_(std::move(settings)),
        clock_(client.clock()),
        service_({client, settings_.login, "dynamodb."}, {"dynamodb", "DynamoDB_20120810", "1.0"},
                 settings_.endpoint) {}

  [[nodiscard]] std::string name() const override { return "the DynamoDB table " + settings_.table; }
  [[nodiscard]] Duration lifetime() const override { return settings_.lifetime; }

  [[nodiscard]] std::vector<std::string> spellings(const std::string& root) const override {
    std::vector<std::string> all;
    for (const std::string_view scheme : {"s3", "s3a", "s3n"}) all.push_back(with_scheme(scheme, root));
    // delta-rs spells the location as a URL, and some of its releases end it with a slash.
    for (const std::string_view scheme : {"s3", "s3a"}) {
      const std::string url = percent_encode(with_scheme(scheme, root), kKeptInUrl);
      if (!std::ranges::contains(all, url)) all.push_back(url);
      all.push_back(url + "/");
    }
    return all;
  }

  [[nodiscard]] std::string stated_spelling(const std::string& root) const override {
    if (settings_.form.empty()) return "";
    const std::string path =
        with_scheme(scheme_of(settings_.form), root) + (settings_.form.ends_with('/') ? "/" : "");
    return settings_.is_sparks ? path : percent_encode(path, kKeptInUrl);
  }

  std::vector<LockEntry> newest(const std::string& table, int most) override {
    const aws::JsonReply reply =
        service_.call("Query", {{"TableName", settings_.table},
                                {"ConsistentRead", true},
                                {"ScanIndexForward", false},
                                {"Limit", most},
                                {"KeyConditionExpression", "tablePath = :table"},
                                {"ExpressionAttributeValues", {{":table", as_text(table)}}}});
    service_.check(reply, "read " + name());
    std::vector<LockEntry> entries;
    for (const Json& item : member(reply.body, "Items")) entries.push_back(entry_of(item));
    return entries;
  }

  CommitOutcome claim(const LockEntry& entry) override {
    const aws::JsonReply reply =
        service_.call("PutItem", {{"TableName", settings_.table},
                                  {"Item", item_of(entry)},
                                  {"ConditionExpression", "attribute_not_exists(fileName)"}});
    if (reply.ok()) return CommitOutcome::committed;
    if (reply.in_doubt) return look_for(entry);
    if (reply.error != "ConditionalCheckFailedException") service_.check(reply, "write to " + name());
    return CommitOutcome::conflict;
  }

  void complete(const LockEntry& entry) override {
    Json item = item_of(entry);
    item["complete"] = as_text("true");
    item["expireTime"] = {{"N", std::to_string(to_millis(clock_.now() + settings_.lifetime) / 1000)}};
    service_.check(service_.call("PutItem", {{"TableName", settings_.table}, {"Item", item}}),
                   "write to " + name());
  }

 private:
  static constexpr std::string_view kKeptInUrl = "!$%&'()*+,/:;=@[]^|~";

  static std::string with_scheme(std::string_view scheme, std::string_view root) {
    root = root.substr(0, root.find_last_not_of('/') + 1);
    return std::string(scheme).append(root.substr(scheme_of(root).size()));
  }

  static Json key_of(const LockEntry& entry) {
    return {{"tablePath", as_text(entry.table)}, {"fileName", as_text(entry.file_name)}};
  }

  static Json item_of(const LockEntry& entry) {
    Json item = key_of(entry);
    item["tempPath"] = as_text(entry.staged_path);
    item["complete"] = as_text("false");
    return item;
  }

  [[nodiscard]] LockEntry entry_of(const Json& item) const {
    const auto text = [&](std::string_view key) { return required_string(member(item, key), "S"); };
    return about(name(), [&] {
      return LockEntry{.table = text("tablePath"),
                       .file_name = text("fileName"),
                       .staged_path = text("tempPath"),
                       .is_complete = text("complete") == "true"};
    });
  }

  /// Finds the outcome of a claim that may have landed. A missing entry proves nothing, as it may land yet.
  [[nodiscard]] CommitOutcome look_for(const LockEntry& ours) const noexcept {
    try {
      const aws::JsonReply reply = service_.call(
          "GetItem", {{"TableName", settings_.table}, {"ConsistentRead", true}, {"Key", key_of(ours)}});
      if (!reply.ok() || !reply.body.contains("Item")) return CommitOutcome::unknown;
      return entry_of(reply.body["Item"]).staged_path == ours.staged_path ? CommitOutcome::committed
                                                                          : CommitOutcome::conflict;
    } catch (const std::exception&) {
      return CommitOutcome::unknown;
    }
  }

  LockSettings settings_;
  const Clock& clock_;
  aws::JsonService service_;
};

}  // namespace

std::shared_ptr<LockTable> dynamodb_lock_table(net::Client& client, const Settings& conf,
                                               const Settings& hadoop) {
  const Settings all = lock_settings_in(conf, hadoop);
  LockSettings settings;
  const bool by_spark = read_sparks(all, settings);
  if (!read_delta_rs(all, settings) && !by_spark) return nullptr;
  settings.form = all.parsed("dredge.dynamodb.table-path", parse_form).value_or(settings.form);
  return std::make_shared<DynamoDbLockTable>(client, std::move(settings));
}

}  // namespace dredge::s3
