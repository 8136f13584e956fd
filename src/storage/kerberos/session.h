#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "storage/kerberos/login.h"

namespace dredge::kerberos {

/// A Session proves a login to one service through GSSAPI, and then protects the messages between the two.
/// Failures throw Error(refused), with the library's own words and what to check.
class Session {
 public:
  /// HTTP's `Negotiate` wraps Kerberos in SPNEGO, and SASL takes it bare.
  enum class Mechanism : uint8_t { kerberos, spnego };

  /// Gets a ticket-granting ticket from the keytab, or renews the one in the cache, when that is due.
  Session(const Login& login, const std::string& service, const std::string& host, Mechanism mechanism);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  /// Returns the first part of the principal that has logged in, which is its user's name in Hadoop by
  /// default.
  [[nodiscard]] std::string user() const;
  /// Takes the service's last token, which is empty at first, and returns the next one to send.
  std::string step(std::string_view token);
  [[nodiscard]] bool is_established() const;

  /// Signs a message, and with `encrypts` hides it too.
  std::string wrap(std::string_view message, bool encrypts);
  /// Undoes the service's `wrap`. With `must_be_encrypted`, a message that is only signed is a failure.
  std::string unwrap(std::string_view message, bool must_be_encrypted);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace dredge::kerberos
