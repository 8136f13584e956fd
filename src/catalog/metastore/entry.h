#pragma once

#include <map>
#include <optional>
#include <string>

#include "catalog/service.h"

/// This header serves the catalogs that describe tables as Hive does: its own metastore, and Glue.
namespace dredge::metastore {

using Parameters = std::map<std::string, std::string>;

/// An Entry holds the parts of a table's entry that tell what it is and where.
struct Entry {
  /// The type is `EXTERNAL_TABLE`, `VIRTUAL_VIEW` and so on.
  std::string type;
  Parameters parameters;
  /// These are the SerDe's parameters, where Spark keeps what it was given in the table's `OPTIONS` clause.
  Parameters options;
  std::string location;

  /// Returns the location of an Iceberg table's metadata file, or an empty string for any other table.
  [[nodiscard]] std::string metadata_location() const;
  /// Returns a Delta table's folder, or nothing for any other table.
  [[nodiscard]] std::optional<std::string> delta_folder() const;
  /// Returns the folder of a table of any kind, or an empty string for a view.
  [[nodiscard]] std::string folder() const;
  /// Describes an entry that is neither a Delta nor an Iceberg table, in words such as "a view".
  [[nodiscard]] std::string description() const;
  /// Returns what the search for neighbours needs to know. `qualified_folder` is `folder()` with its scheme.
  [[nodiscard]] TableRecord record(const Context& context, std::string name,
                                   std::string qualified_folder) const;
};

/// Returns the entry by which Spark finds a Delta table. The real schema is in the table's log.
Entry delta_entry(const std::string& folder);

/// Makes the store encrypt a Delta table's files as the table's options ask. `catalog` holds the catalog's
/// properties.
void pass_on_options(const Context& context, const CatalogProperties& catalog, const Entry& delta,
                     const std::string& recorded_folder);

/// Returns the name of the table's database. Throws Error(usage) if the name has another form.
const std::string& database_of(const TableName& name);
/// Throws Error(usage) unless every engine can use this as a new table's name.
void check_new_name(const TableName& name);

}  // namespace dredge::metastore
