#include "catalog/glue/client.h"

#include <set>

#include "catalog/definition.h"
#include "config/security_settings.h"

namespace dredge::glue {
namespace {

constexpr std::string_view kNotFound = "EntityNotFoundException";

aws::JsonService service_for(net::Client& client, const CatalogProperties& properties) {
  refuse_unsupported(Service::glue, Settings(properties, ErrorKind::usage));
  return {
      {client, properties, "glue."}, {"glue", "AWSGlue", "1.1"}, property_of(properties, "glue.endpoint")};
}

/// Appends the member `list` of each page to `items`, and returns the last reply, which may be a failure.
aws::JsonReply read_pages(const Client& client, std::string_view operation, Json input, const char* list,
                          std::vector<Json>& items) {
  for (std::set<std::string> seen;;) {
    aws::JsonReply reply = client.call(operation, input);
    if (!reply.ok()) return reply;
    for (const Json& item : member(reply.body, list)) items.push_back(item);
    // A page may be empty and still have a successor.
    const std::string next = optional_string(reply.body, "NextToken");
    if (next.empty()) return reply;
    if (!seen.insert(next).second)
      fail(ErrorKind::failed, "{}: the pages of {} go round in a circle", client.name(), operation);
    input["NextToken"] = next;
  }
}

}  // namespace

Client::Client(net::Client& client, const CatalogProperties& properties)
    : service_(service_for(client, properties)),
      id_(property_of(properties, "glue.id")),
      skips_archive_(Settings(properties, ErrorKind::usage).flag("glue.skip-archive").value_or(true)) {}

std::string Client::name() const {
  return id_.empty() ? service_.url() : fmt::format("{} ({})", service_.url(), id_);
}

aws::JsonReply Client::call(std::string_view operation, Json input) const {
  if (!id_.empty()) input["CatalogId"] = id_;
  return service_.call(operation, input);
}

std::optional<Json> Client::database(const std::string& name) const {
  const aws::JsonReply reply = call("GetDatabase", {{"Name", name}});
  if (reply.error == kNotFound) return std::nullopt;
  check(reply, "read the database " + name);
  return std::optional<Json>(std::in_place, member(reply.body, "Database"));
}

std::optional<Json> Client::table(const std::string& database, const std::string& name) const {
  const aws::JsonReply reply = call("GetTable", {{"DatabaseName", database}, {"Name", name}});
  if (reply.error == kNotFound) return std::nullopt;
  check(reply, fmt::format("read {}.{}", database, name));
  return std::optional<Json>(std::in_place, member(reply.body, "Table"));
}

std::vector<Json> Client::databases() const {
  std::vector<Json> found;
  check(read_pages(*this, "GetDatabases", Json::object(), "DatabaseList", found), "list the databases");
  return found;
}

std::vector<Json> Client::tables(const std::string& database, bool may_be_closed) const {
  std::vector<Json> found;
  const aws::JsonReply last =
      read_pages(*this, "GetTables", {{"DatabaseName", database}}, "TableList", found);
  const bool is_closed = may_be_closed && last.error == "AccessDeniedException" && found.empty();
  if (last.error != kNotFound && !is_closed) check(last, "list the tables of " + database);
  return found;
}

}  // namespace dredge::glue
