#pragma once

#include <map>
#include <string>

#include "config/settings.h"

namespace dredge::kerberos {

/// A Login says whose tickets are used. Whatever is empty is left to Kerberos's own settings, such as
/// `KRB5CCNAME` and `KRB5_CLIENT_KTNAME`.
struct Login {
  /// Reads the names of Spark, Flink, Hadoop and PyIceberg. Throws Error(usage) if a keytab cannot be read.
  static Login in(const Settings& settings);

  /// Returns a text that differs between logins that may act as different users.
  [[nodiscard]] std::string key() const { return principal + '\n' + keytab + '\n' + cache; }
  /// Tells the user, in a message, what to check.
  [[nodiscard]] std::string advice() const;

  std::string principal;
  std::string keytab;
  std::string cache;
};

/// Renews the ticket in a cache if half its life has passed and it can be renewed, as Hadoop's clients do. A
/// failure is left to show when the ticket is used.
void renew_ticket(const std::string& cache);

}  // namespace dredge::kerberos
