#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "catalog/hive/sasl.h"
#include "catalog/hive/thrift_value.h"
#include "dredge/units.h"
#include "runtime/workers.h"

namespace dredge::thrift {

struct Address {
  std::string host;
  std::string port;
};

/// Timeouts says how long a server may be silent, and whose request to stop cuts the wait short.
struct Timeouts {
  Duration timeout;
  const Workers& workers;
};

struct Reply {
  /// Field 0 of this struct is what the method returned. Any other field is an exception that the method
  /// declares.
  Value result;
  /// This is the message of the exception, whether the method declares it or not.
  std::string error;
  bool failed = false;

  [[nodiscard]] const Value& value() const { return result[0]; }
  [[nodiscard]] bool threw(int field) const { return result[field].is_present(); }
};

/// A Connection is a socket that speaks Thrift's binary protocol. It throws Error(failed) if no whole reply
/// comes, and Error(refused) if a login fails or is missing. After either error it cannot be used again.
class Connection {
 public:
  Connection(const Address& address, bool framed, const Timeouts& timeouts);

  /// Logs in by Kerberos. It must come before the first call.
  void log_in(const SaslSettings& settings, const std::string& host, const Timeouts& timeouts);
  Reply call(std::string_view method, const Value& arguments, const Timeouts& timeouts);

 private:
  struct Socket {
    Socket() = default;
    Socket(const Socket&) = delete;
    Socket& operator=(const Socket&) = delete;
    ~Socket() { reset(-1); }
    void reset(int next);

    int descriptor = -1;
  };

  void wait_for(int16_t event, const Timeouts& timeouts) const;
  void send(std::string_view bytes, const Timeouts& timeouts) const;
  std::string_view receive(size_t count, const Timeouts& timeouts);
  Reply read_reply(std::string_view method, const Source& source) const;

  Socket socket_;
  bool framed_;
  std::optional<Sasl> sasl_;
  int32_t sequence_ = 0;
  std::string received_;
  size_t taken_ = 0;
};

}  // namespace dredge::thrift
