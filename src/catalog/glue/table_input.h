#pragma once

#include <string>

#include "base/json_fwd.h"
#include "catalog/metastore/entry.h"

/// This header reads Glue's `Table` structure, and writes the `TableInput` that creates or changes one.
namespace dredge::glue {

metastore::Entry summary_of(const Json& table);
/// Describes an entry that only stands for a table elsewhere, or returns an empty string for any other.
std::string describe_link(const Json& table);

Json iceberg_input(const std::string& name, const std::string& metadata_location,
                   const iceberg::Metadata& first);
Json delta_input(const std::string& name, const std::string& folder);
/// Returns the table as it is, but pointed at `next`. Glue drops whatever an update leaves out.
Json advanced_input(const Json& table, const iceberg::Metadata& base, const std::string& next_location,
                    const iceberg::Metadata& next);

}  // namespace dredge::glue
