#pragma once

#include "catalog/service.h"
#include "model/neighbours.h"

namespace dredge {

/// Finds where each table of the catalog keeps its files. Throws Error(refused) if the catalog cannot be
/// listed.
Neighbours read_neighbours(const Context& context, CatalogService& catalog);

/// The record of an Iceberg table whose catalog names its metadata file.
TableRecord record_of_pointer(const Context& context, std::string name, const std::string& metadata_file);

/// Null if the metadata cannot be read. One table that is broken, or in a bucket that is closed to us, must
/// not hold up the clean-up of all the others, so what the catalog says of its location then has to do.
std::shared_ptr<const iceberg::Metadata> unless_unreadable(
    const std::function<std::shared_ptr<const iceberg::Metadata>()>& load);

}  // namespace dredge
