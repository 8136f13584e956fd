#include "catalog/metastore/entry.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "catalog/definition.h"
#include "catalog/neighbours.h"
#include "storage/hadoop/config.h"
#include "storage/location.h"
#include "storage/s3/folder_encryption.h"

namespace dredge::metastore {
namespace {

constexpr const char* kProvider = "spark.sql.sources.provider";

bool is_view(const Entry& entry) { return entry.type.ends_with("VIEW"); }

bool has(const Entry& entry, const std::string& key, std::string_view value) {
  return !is_view(entry) && equals_ignoring_case(property_of(entry.parameters, key), value);
}

}  // namespace

std::string Entry::metadata_location() const {
  // A Delta table with UniForm has these parameters too, but its log is the authority.
  return has(*this, "table_type", "iceberg") && !delta_folder() ? property_of(parameters, "metadata_location")
                                                                : "";
}

std::optional<std::string> Entry::delta_folder() const {
  // Athena sets only the second.
  return has(*this, kProvider, "delta") || has(*this, "table_type", "delta") ? std::optional(folder())
                                                                             : std::nullopt;
}

std::string Entry::folder() const {
  if (is_view(*this)) return "";
  // Spark gives an external table a placeholder for its location.
  for (const auto& [key, value] : options) {
    if (equals_ignoring_case(key, "path")) return value;
  }
  return location;
}

std::string Entry::description() const {
  if (is_view(*this)) return "a view";
  if (has(*this, "table_type", "iceberg")) return "an Iceberg table that another catalog owns";
  const std::string provider = property_of(parameters, kProvider);
  return provider.empty() ? "a Hive table" : fmt::format("a Spark table of the format {}", provider);
}

TableRecord Entry::record(const Context& context, std::string name, std::string qualified_folder) const {
  if (const std::string file = metadata_location(); !file.empty())
    return record_of_pointer(context, std::move(name), file);
  return {.name = std::move(name),
          .format = delta_folder() ? "delta" : "",
          .location = std::move(qualified_folder)};
}

Entry delta_entry(const std::string& folder) {
  return {.type = "EXTERNAL_TABLE",
          .parameters = {{kProvider, "delta"},
                         {"spark.sql.sources.schema", R"({"type":"struct","fields":[]})"},
                         {"spark.sql.partitionProvider", "catalog"}},
          .options = {{"path", folder}, {"serialization.format", "1"}},
          .location = folder};
}

void pass_on_options(const Context& context, const CatalogProperties& catalog, const Entry& delta,
                     const std::string& recorded_folder) {
  const std::string folder = map_location(context.map_prefix, recorded_folder);
  if (!scheme_of(folder).starts_with("s3")) return;
  const auto wanted = s3::encryption_of_options(
      delta.options, with_catalog_overrides(read_hadoop_config(context.conf), catalog));
  if (wanted.empty()) return;
  context.store.grant(std::string(kEncryptionGrant) + folder,
                      [wanted](bool /*renew*/) { return CatalogProperties(wanted); });
}

const std::string& database_of(const TableName& name) {
  if (name.space.size() != 1)
    fail(ErrorKind::usage, "{}: name a table in this catalog as database.table", name.text());
  return name.space.front();
}

void check_new_name(const TableName& name) {
  const auto fits = [](unsigned char c) { return c == '_' || std::isalnum(c) != 0; };
  if (name.table.empty() || !std::ranges::all_of(name.table, fits))
    fail(ErrorKind::usage, "{}: a name in this catalog may hold only letters, digits and underscores",
         name.text());
}

}  // namespace dredge::metastore
