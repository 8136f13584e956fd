#include "catalog/glue/table_input.h"

#include <algorithm>

#include "base/json.h"
#include "base/text.h"
#include "catalog/metastore/hive_types.h"

namespace dredge::glue {
namespace {

constexpr size_t kLongestComment = 255;
constexpr const char* kIsCurrent = "iceberg.field.current";

/// Returns the columns of the current schema, and after them those of `old` that it no longer has, marked as
/// Iceberg's own catalogs mark them. A column keeps the comment and the parameters that it has in Glue.
Json columns_of(const iceberg::Metadata& metadata, const Json& old) {
  std::map<std::string, Json> former;
  for (const Json& column : old) former[lower(optional_string(column, "Name"))] = column;
  Json columns = Json::array();
  const Json schema = parse_json(metadata.schema_json);
  for (const Json& field : member(schema, "fields")) {
    const auto known = former.extract(lower(required_string(field, "name")));
    Json& column = columns.emplace_back(known ? known.mapped() : Json::object());
    column["Name"] = required_string(field, "name");
    column["Type"] = metastore::hive_type(member(field, "type"));
    if (const std::string doc = optional_string(field, "doc"); !doc.empty())
      column["Comment"] = utf8_prefix(printable(doc), kLongestComment);
    column["Parameters"]["iceberg.field.id"] = std::to_string(required_int(field, "id"));
    column["Parameters"]["iceberg.field.optional"] = member(field, "required") == true ? "false" : "true";
    column["Parameters"][kIsCurrent] = "true";
  }
  for (const auto& [_, column] : former) columns.emplace_back(column)["Parameters"][kIsCurrent] = "false";
  return columns;
}

}  // namespace

metastore::Entry summary_of(const Json& table) {
  const Json& storage = member(table, "StorageDescriptor");
  return {.type = optional_string(table, "TableType"),
          .parameters = string_map(table, "Parameters"),
          .options = string_map(member(storage, "SerdeInfo"), "Parameters"),
          .location = optional_string(storage, "Location")};
}

std::string describe_link(const Json& table) {
  if (const Json& target = member(table, "TargetTable"); !target.empty())
    return fmt::format("a resource link to {}.{}", optional_string(target, "DatabaseName"),
                       optional_string(target, "Name"));
  return member(table, "FederatedTable").empty() ? "" : "a table that a federated catalog owns";
}

Json iceberg_input(const std::string& name, const std::string& metadata_location,
                   const iceberg::Metadata& first) {
  return {{"Name", name},
          {"TableType", "EXTERNAL_TABLE"},
          {"Parameters", {{"table_type", "ICEBERG"}, {"metadata_location", metadata_location}}},
          {"StorageDescriptor", {{"Location", first.location}, {"Columns", columns_of(first, Json())}}}};
}

Json delta_input(const std::string& name, const std::string& folder) {
  metastore::Entry delta = metastore::delta_entry(folder);
  // Athena goes by this parameter.
  delta.parameters.insert({{"table_type", "delta"}, {"EXTERNAL", "TRUE"}});
  Json storage{{"Location", delta.location},
               {"InputFormat", "org.apache.hadoop.mapred.SequenceFileInputFormat"},
               {"OutputFormat", "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat"}};
  storage["Columns"].push_back({{"Name", "col"}, {"Type", "array<string>"}});
  storage["SerdeInfo"] = {{"SerializationLibrary", "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"},
                          {"Parameters", delta.options}};
  return {{"Name", name},
          {"TableType", delta.type},
          {"Parameters", delta.parameters},
          {"StorageDescriptor", storage}};
}

Json advanced_input(const Json& table, const iceberg::Metadata& base, const std::string& next_location,
                    const iceberg::Metadata& next) {
  Json input = Json::object();
  for (const char* key : {"Name", "Description", "Owner", "LastAccessTime", "LastAnalyzedTime", "Retention",
                          "StorageDescriptor", "PartitionKeys", "TableType", "Parameters"}) {
    if (!member(table, key).is_null()) input[key] = member(table, key);
  }
  input["Parameters"]["previous_metadata_location"] = summary_of(table).metadata_location();
  input["Parameters"]["metadata_location"] = next_location;
  if (next.schema_id != base.schema_id)
    input["StorageDescriptor"]["Columns"] =
        columns_of(next, member(member(table, "StorageDescriptor"), "Columns"));
  return input;
}

}  // namespace dredge::glue
