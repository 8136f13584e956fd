#pragma once

#include <string>
#include <string_view>

#include "base/json_fwd.h"

namespace dredge::metastore {

/// Spells one of Iceberg's types as Hive does. `zoned` is the name for a timestamp with a time zone.
std::string hive_type(const Json& type, std::string_view zoned = "timestamp");

}  // namespace dredge::metastore
