#include "catalog/metastore/hive_types.h"

#include <fmt/format.h>

#include "base/json.h"

namespace dredge::metastore {
namespace {

std::string primitive_type(std::string name, std::string_view zoned) {
  std::erase(name, ' ');
  if (name == "long") return "bigint";
  if (name == "time" || name == "uuid") return "string";
  if (name == "variant") return "unknown";
  if (name.starts_with("timestamp"))
    return std::string(name.starts_with("timestamptz") ? zoned : "timestamp");
  return name.starts_with("fixed") || name.starts_with("geo") ? "binary" : name;
}

}  // namespace

std::string hive_type(const Json& type, std::string_view zoned) {
  if (type.is_string()) return primitive_type(type.get<std::string>(), zoned);
  const auto part = [&](const Json& parent, std::string_view key) {
    return hive_type(member(parent, key), zoned);
  };
  const std::string& kind = required_string(type, "type");
  if (kind == "list") return fmt::format("array<{}>", part(type, "element"));
  if (kind == "map") return fmt::format("map<{},{}>", part(type, "key"), part(type, "value"));
  std::string fields;
  for (const Json& field : member(type, "fields")) {
    fields += fmt::format("{}{}:{}", fields.empty() ? "" : ",", required_string(field, "name"),
                          part(field, "type"));
  }
  return fmt::format("struct<{}>", fields);
}

}  // namespace dredge::metastore
