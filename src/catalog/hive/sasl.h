#pragma once

#include <functional>
#include <string>
#include <vector>

#include "catalog/hive/thrift_value.h"
#include "storage/kerberos/session.h"

namespace dredge::thrift {

/// The qualities of protection have the bits by which RFC 4752 offers them.
enum class Protection : uint8_t { authentication = 1, integrity = 2, privacy = 4 };

struct SaslSettings {
  kerberos::Login login;
  /// These two are the parts of the server's principal. An empty host stands for the server's own name.
  std::string service;
  std::string host;
  /// This has the bit of each acceptable quality of protection.
  uint8_t acceptable = 0;
};

/// A Sasl is Thrift's SASL transport with the mechanism GSSAPI. It logs in, and then protects each frame.
class Sasl {
 public:
  /// Logs in over a new connection to `server`, with the strongest protection that both sides accept. Throws
  /// Error(refused) if they cannot agree.
  Sasl(const SaslSettings& settings, const std::string& server,
       const std::function<void(std::string_view)>& send, const Source& receive);

  /// Returns the message as a frame.
  std::string to_frame(std::string_view message);
  /// Reads a frame, and returns its contents.
  std::string read_frame(const Source& receive);

 private:
  kerberos::Session session_;
  Protection protection_ = Protection::authentication;
};

}  // namespace dredge::thrift
