#pragma once

#include "catalog/service.h"
#include "model/neighbours.h"

namespace dredge {

/// Finds where each table that `list` gives keeps its files. Throws Error(refused) if the catalog cannot be
/// listed.
Neighbours read_neighbours(const Context& context, const std::function<std::vector<TableRecord>()>& list);

/// The record of a table that is known by its folder alone.
TableRecord record_of_folder(const Context& context, const std::string& folder);

/// The record of an Iceberg table whose catalog names its metadata file.
TableRecord record_of_pointer(const Context& context, std::string name, const std::string& metadata_file);

}  // namespace dredge
