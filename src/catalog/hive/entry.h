#pragma once

#include <string>

#include "catalog/hive/settings.h"
#include "catalog/metastore/entry.h"

namespace dredge::hive {

/// A TableEntry holds the metastore's `Table` struct, with every field that the server sent.
class TableEntry {
 public:
  explicit TableEntry(thrift::Value table) : table_(std::move(table)) {}
  static TableEntry for_iceberg(const TableName& name, const std::string& metadata_location,
                                const iceberg::Metadata& first, const HiveSettings& settings, Timestamp now);
  static TableEntry for_delta(const TableName& name, const std::string& folder, const HiveSettings& settings,
                              Timestamp now);

  [[nodiscard]] const thrift::Value& value() const { return table_; }
  [[nodiscard]] const std::string& database() const;
  [[nodiscard]] const std::string& name() const;

  [[nodiscard]] metastore::Entry summary() const;

  /// Points the entry at `next`, and updates what Iceberg's own Hive catalog derives from the metadata.
  void advance(const iceberg::Metadata& base, const std::string& next_location, const iceberg::Metadata& next,
               const HiveSettings& settings);
  /// Adds a partition key, which is a change that every metastore refuses.
  void add_partition_key();

 private:
  thrift::Value table_;
};

}  // namespace dredge::hive
