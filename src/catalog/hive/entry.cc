#include "catalog/hive/entry.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.h"
#include "base/text.h"
#include "catalog/metastore/hive_types.h"

namespace dredge::hive {
namespace {

using iceberg::Metadata;
using metastore::hive_type;
using thrift::int32;
using thrift::structure;
using thrift::text;
using thrift::TextMap;
using thrift::Type;
using thrift::Value;

// These enums number the fields of the metastore's Thrift structs.
enum TableField : uint8_t {
  kName = 1,
  kDatabase,
  kOwner,
  kCreated,
  kAccessed,
  kRetention,
  kStorage,
  kPartitionKeys,
  kParameters,
  kTableType = 12
};
enum StorageField : uint8_t { kColumns = 1, kLocation, kInputFormat, kOutputFormat, kSerde = 7 };
enum SerdeField : uint8_t { kLibrary = 2, kSerdeParameters };
enum ColumnField : uint8_t { kColumnName = 1, kColumnType, kComment };

constexpr const char* kOwnerProperty = "hive.metastore.table.owner";
constexpr const char* kEngineProperty = "engine.hive.enabled";
/// Hive 2 lacks this type.
constexpr std::string_view kZonedTimestamp = "timestamp with local time zone";

struct Formats {
  std::string_view input;
  std::string_view output;
  std::string_view serde = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
};
constexpr Formats kOpaque{"org.apache.hadoop.mapred.FileInputFormat",
                          "org.apache.hadoop.mapred.FileOutputFormat"};
constexpr Formats kSpark{"org.apache.hadoop.mapred.SequenceFileInputFormat",
                         "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat"};
constexpr Formats kHiveEngine{"org.apache.iceberg.mr.hive.HiveIcebergInputFormat",
                              "org.apache.iceberg.mr.hive.HiveIcebergOutputFormat",
                              "org.apache.iceberg.mr.hive.HiveIcebergSerDe"};

void set_formats(Value& storage, const Formats& formats) {
  storage.set(kInputFormat, text(formats.input));
  storage.set(kOutputFormat, text(formats.output));
  Value serde = storage[kSerde].is_present() ? storage[kSerde] : structure({});
  serde.set(kLibrary, text(formats.serde));
  storage.set(kSerde, std::move(serde));
}

void set_engine(bool for_hive, Value& storage, TextMap& parameters) {
  set_formats(storage, for_hive ? kHiveEngine : kOpaque);
  parameters.erase("storage_handler");
  if (for_hive) parameters["storage_handler"] = "org.apache.iceberg.mr.hive.HiveIcebergStorageHandler";
}

Value column(std::string_view name, std::string_view type, std::string_view comment = {}) {
  return structure({{kColumnName, text(name)},
                    {kColumnType, text(type)},
                    {kComment, comment.empty() ? Value{} : text(comment)}});
}

void set_columns(Value& storage, const Metadata& metadata) {
  const bool has_zones = std::ranges::any_of(storage[kColumns].items, [](const Value& old) {
    return old[kColumnType].text.contains(kZonedTimestamp);
  });
  const Json schema = parse_json(metadata.schema_json);
  Value columns = thrift::list(Type::structure);
  for (const Json& field : member(schema, "fields")) {
    columns.items.push_back(
        column(required_string(field, "name"),
               hive_type(member(field, "type"), has_zones ? kZonedTimestamp : "timestamp"),
               optional_string(field, "doc")));
  }
  storage.set(kColumns, std::move(columns));
}

void copy_changed_properties(const TextMap& before, const TextMap& after, TextMap& parameters) {
  const auto hive_name = [](const std::string& key) {
    return key == "gc.enabled" ? "external.table.purge" : key;
  };
  for (const auto& [key, _] : before) {
    if (!after.contains(key)) parameters.erase(hive_name(key));
  }
  for (const auto& [key, value] : after) {
    const auto old = before.find(key);
    if (key != kOwnerProperty && (old == before.end() || old->second != value))
      parameters[hive_name(key)] = value;
  }
}

/// Sets the table parameters through which Hive's users see the Iceberg metadata.
void describe(const std::string& location, const Metadata& metadata, size_t longest, TextMap& parameters) {
  const auto expose = [&](const char* key, const std::string& value) {
    parameters.erase(key);
    if (!value.empty() && value.size() <= longest) parameters[key] = value;
  };
  const iceberg::Snapshot* current = metadata.current();
  iceberg::Summary summary = current == nullptr ? iceberg::Summary{} : current->summary();
  summary.erase("operation");
  expose("current-snapshot-id", current == nullptr ? "" : std::to_string(current->id));
  expose("current-snapshot-timestamp-ms", current == nullptr ? "" : std::to_string(to_millis(current->time)));
  expose("current-snapshot-summary", current == nullptr ? "" : Json(summary).dump());
  expose("current-schema", metadata.schema_json);
  const iceberg::Spec& spec = *metadata.spec(metadata.default_spec_id);
  expose("default-partition-spec",
         spec.is_unpartitioned() ? "" : fmt::format(R"({{"spec-id":{},"fields":{}}})", spec.id, spec.json));
  for (const auto& [key, total] : {std::pair{"numFiles", "total-data-files"},
                                   {"numRows", "total-records"},
                                   {"totalSize", "total-files-size"}}) {
    if (summary.contains(total)) parameters[key] = summary[total];
  }
  parameters["snapshot-count"] = std::to_string(metadata.snapshots.size());
  parameters["metadata_location"] = location;
  parameters["table_type"] = "ICEBERG";
  if (!metadata.uuid.empty()) parameters["uuid"] = metadata.uuid;
}

Value new_storage(const std::string& location, const TextMap& serde_parameters) {
  return structure({{kLocation, text(location)},
                    {kSerde, structure({{kSerdeParameters, thrift::map(serde_parameters)}})}});
}

/// Adds `file:` to a bare path, which the metastore would otherwise look for on its own default file system.
std::string with_scheme(const std::string& location) {
  return location.starts_with('/') ? "file:" + location : location;
}

Value external_table(const TableName& name, const std::string& owner, Timestamp now, const Value& storage,
                     TextMap parameters) {
  parameters["EXTERNAL"] = "TRUE";
  // Without this parameter, the server lists the whole folder to gather statistics.
  parameters["DO_NOT_UPDATE_STATS"] = "true";
  const Value seconds = int32(static_cast<int32_t>(to_millis(now) / 1000));
  return structure({{kName, text(name.table)},
                    {kDatabase, text(name.space.front())},
                    {kOwner, text(owner)},
                    {kCreated, seconds},
                    {kAccessed, seconds},
                    {kRetention, int32(INT32_MAX)},
                    {kStorage, storage},
                    {kPartitionKeys, thrift::list(Type::structure)},
                    {kParameters, thrift::map(parameters)},
                    {kTableType, text("EXTERNAL_TABLE")}});
}

}  // namespace

TableEntry TableEntry::for_iceberg(const TableName& name, const std::string& metadata_location,
                                   const Metadata& first, const HiveSettings& settings, Timestamp now) {
  Value storage = new_storage(with_scheme(first.location), {});
  TextMap parameters;
  copy_changed_properties({}, first.properties.all(), parameters);
  describe(metadata_location, first, settings.longest_parameter, parameters);
  set_columns(storage, first);
  set_engine(first.properties.flag(kEngineProperty).value_or(settings.for_hive_engine), storage, parameters);
  const std::string owner = first.properties.text(kOwnerProperty).value_or(settings.acting_user());
  return TableEntry(external_table(name, owner, now, storage, std::move(parameters)));
}

TableEntry TableEntry::for_delta(const TableName& name, const std::string& folder,
                                 const HiveSettings& settings, Timestamp now) {
  const metastore::Entry delta = metastore::delta_entry(with_scheme(folder));
  Value storage = new_storage(delta.location, delta.options);
  // Spark records this placeholder column too.
  storage.set(kColumns, thrift::list(Type::structure, {column("col", "array<string>", "from deserializer")}));
  set_formats(storage, kSpark);
  return TableEntry(external_table(name, settings.acting_user(), now, storage, delta.parameters));
}

const std::string& TableEntry::database() const { return table_[kDatabase].text; }
const std::string& TableEntry::name() const { return table_[kName].text; }

metastore::Entry TableEntry::summary() const {
  return {.type = table_[kTableType].text,
          .parameters = table_[kParameters].text_map(),
          .options = table_[kStorage][kSerde][kSerdeParameters].text_map(),
          .location = table_[kStorage][kLocation].text};
}

void TableEntry::advance(const Metadata& base, const std::string& next_location, const Metadata& next,
                         const HiveSettings& settings) {
  Value storage = table_[kStorage];
  TextMap parameters = table_[kParameters].text_map();
  copy_changed_properties(base.properties.all(), next.properties.all(), parameters);
  parameters["previous_metadata_location"] = summary().metadata_location();
  describe(next_location, next, settings.longest_parameter, parameters);
  if (!settings.keeps_statistics) parameters.erase("COLUMN_STATS_ACCURATE");
  if (next.schema_id != base.schema_id) set_columns(storage, next);
  if (next.properties.text(kEngineProperty) != base.properties.text(kEngineProperty)) {
    set_engine(next.properties.flag(kEngineProperty).value_or(settings.for_hive_engine), storage, parameters);
  }
  table_.set(kStorage, std::move(storage));
  table_.set(kParameters, thrift::map(parameters));
}

void TableEntry::add_partition_key() {
  Value keys = thrift::list(Type::structure, table_[kPartitionKeys].items);
  keys.items.push_back(column("dredge_probe", "string"));
  table_.set(kPartitionKeys, std::move(keys));
}

}  // namespace dredge::hive
