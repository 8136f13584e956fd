#include "catalog/hive/sasl.h"

#include <bit>
#include <utility>

#include "base/bytes.h"
#include "base/text.h"

namespace dredge::thrift {
namespace {

/// Each message of the login starts with one of these.
enum class SaslStatus : uint8_t { start = 1, ok, bad, error, complete };

/// This is Thrift's own limit on a message.
constexpr uint32_t kLongestFrame = 100 * kMiB;
/// Each side says in three bytes how long a frame it takes. Thrift ignores that.
constexpr std::string_view kAnyLength = "\xff\xff\xff";

std::string with_length(std::string_view bytes) {
  return fixed_bytes(std::byteswap(static_cast<uint32_t>(bytes.size()))).append(bytes);
}

std::string_view read_with_length(const Source& receive) {
  const uint32_t length = std::byteswap(load<uint32_t>(receive(sizeof(uint32_t))));
  if (length > kLongestFrame) fail(ErrorKind::failed, "the reply is not a frame of Thrift's SASL transport");
  return receive(length);
}

std::string sasl_message(SaslStatus status, std::string_view bytes) {
  return static_cast<char>(status) + with_length(bytes);
}

std::string read_sasl_message(const Source& receive, SaslStatus expected) {
  const auto status = load<SaslStatus>(receive(1));
  if (status != expected && status != SaslStatus::bad && status != SaslStatus::error)
    refuse("it does not speak SASL; unset hive.metastore.sasl.enabled if it is not secured");
  const std::string_view bytes = read_with_length(receive);
  if (status == expected) return std::string(bytes);
  refuse("it turned down the login by Kerberos ({}); check hive.metastore.kerberos.principal, and the clocks",
         printable(utf8_prefix(bytes, 400)));
}

}  // namespace

Sasl::Sasl(const SaslSettings& settings, const std::string& server,
           const std::function<void(std::string_view)>& send, const Source& receive)
    : session_(settings.login, settings.service, settings.host.empty() ? server : settings.host,
               kerberos::Session::Mechanism::kerberos) {
  send(sasl_message(SaslStatus::start, "GSSAPI") + sasl_message(SaslStatus::ok, session_.step({})));
  while (!session_.is_established())
    send(sasl_message(SaslStatus::ok, session_.step(read_sasl_message(receive, SaslStatus::ok))));
  const std::string offer = session_.unwrap(read_sasl_message(receive, SaslStatus::ok), false);
  const auto common = static_cast<uint8_t>(offer.empty() ? 0 : offer.front() & settings.acceptable);
  if (common == 0)
    refuse(
        "it offers no quality of protection that hadoop.rpc.protection lists; give both sides the same "
        "value");
  protection_ = static_cast<Protection>(std::bit_floor(common));
  const std::string length =
      protection_ == Protection::authentication ? std::string(3, '\0') : std::string(kAnyLength);
  send(sasl_message(SaslStatus::complete, session_.wrap(static_cast<char>(protection_) + length, false)));
  read_sasl_message(receive, SaslStatus::complete);
}

std::string Sasl::to_frame(std::string_view message) {
  if (protection_ == Protection::authentication) return with_length(message);
  return with_length(session_.wrap(message, protection_ == Protection::privacy));
}

std::string Sasl::read_frame(const Source& receive) {
  const std::string_view frame = read_with_length(receive);
  if (protection_ == Protection::authentication) return std::string(frame);
  return session_.unwrap(frame, protection_ == Protection::privacy);
}

}  // namespace dredge::thrift
