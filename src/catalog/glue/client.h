#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/service.h"
#include "storage/s3/aws_service.h"

namespace dredge::glue {

/// A Client calls one account's Glue Data Catalog in one region.
class Client {
 public:
  Client(net::Client& client, const CatalogProperties& properties);

  /// Returns a text that tells this catalog from others, for messages too.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool skips_archive() const { return skips_archive_; }

  [[nodiscard]] aws::JsonReply call(std::string_view operation, Json input) const;
  void check(const aws::JsonReply& reply, std::string_view action) const { service_.check(reply, action); }

  // These two return nothing if there is no such database or table.
  [[nodiscard]] std::optional<Json> database(const std::string& name) const;
  [[nodiscard]] std::optional<Json> table(const std::string& database, const std::string& name) const;

  [[nodiscard]] std::vector<Json> databases() const;
  /// Returns a database's tables, or none if it is gone. With `may_be_closed`, the same goes for a database
  /// that the caller may not list.
  [[nodiscard]] std::vector<Json> tables(const std::string& database, bool may_be_closed = false) const;

 private:
  aws::JsonService service_;
  std::string id_;
  bool skips_archive_;
};

}  // namespace dredge::glue
