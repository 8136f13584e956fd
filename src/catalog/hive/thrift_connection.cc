#include "catalog/hive/thrift_connection.h"

#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

#include "base/bytes.h"

namespace dredge::thrift {
namespace {

// A message starts with the protocol's version and its own kind.
constexpr std::string_view kCall{"\x80\x01\x00\x01", 4};
constexpr std::string_view kReply{"\x80\x01\x00\x02", 4};
constexpr std::string_view kException{"\x80\x01\x00\x03", 4};
// An older SASL transport answers a plain call with one of these. A newer one hangs up.
constexpr char kSaslBad = 3;
constexpr char kSaslError = 4;
constexpr int kStopCheckMillis = 100;

[[noreturn]] void fail_with(int code) { fail(ErrorKind::failed, "{}", std::system_category().message(code)); }

/// `calls` is how many have been sent. It is none during a login.
[[noreturn]] void fail_closed(int32_t calls, bool has_logged_in) {
  if (calls > 1 || has_logged_in) fail(ErrorKind::failed, "the connection was closed");
  if (calls == 0)
    fail(ErrorKind::failed, "it hung up during the login, as it would if it did not use SASL (Kerberos)");
  fail(ErrorKind::failed,
       "it hung up at once, as it would if it needed Kerberos; then set hive.metastore.sasl.enabled");
}

}  // namespace

void Connection::Socket::reset(int next) {
  if (descriptor >= 0) ::close(descriptor);
  descriptor = next;
}

Connection::Connection(const Address& address, bool framed, const Timeouts& timeouts) : framed_(framed) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int code = getaddrinfo(address.host.c_str(), address.port.c_str(), &hints, &first); code != 0) {
    fail(ErrorKind::failed, "{}", gai_strerror(code));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(first, freeaddrinfo);
  int code = 0;
  for (const addrinfo* at = first; at != nullptr; at = at->ai_next) {
    socket_.reset(::socket(at->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    code =
        socket_.descriptor < 0 || ::connect(socket_.descriptor, at->ai_addr, at->ai_addrlen) != 0 ? errno : 0;
    if (code == EINPROGRESS) {
      wait_for(POLLOUT, timeouts);
      socklen_t size = sizeof(code);
      getsockopt(socket_.descriptor, SOL_SOCKET, SO_ERROR, &code, &size);
    }
    if (code == 0) return;
  }
  fail_with(code);
}

void Connection::wait_for(int16_t event, const Timeouts& timeouts) const {
  const auto start = std::chrono::steady_clock::now();
  pollfd wanted{.fd = socket_.descriptor, .events = event};
  while (::poll(&wanted, 1, kStopCheckMillis) <= 0) {
    timeouts.workers.check_stop();
    if (std::chrono::floor<Duration>(std::chrono::steady_clock::now() - start) > timeouts.timeout) {
      fail(ErrorKind::failed, "no reply within {}", format_duration(timeouts.timeout));
    }
  }
}

void Connection::send(std::string_view bytes, const Timeouts& timeouts) const {
  while (!bytes.empty()) {
    wait_for(POLLOUT, timeouts);
    const ssize_t sent = ::send(socket_.descriptor, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN && errno != EINTR) fail_with(errno);
    if (sent > 0) bytes.remove_prefix(sent);
  }
}

std::string_view Connection::receive(size_t count, const Timeouts& timeouts) {
  while (received_.size() - taken_ < count) {
    received_.erase(0, std::exchange(taken_, 0));
    wait_for(POLLIN, timeouts);
    std::array<char, 16 * kKiB> bytes{};
    const ssize_t got = ::recv(socket_.descriptor, bytes.data(), bytes.size(), 0);
    if (got == 0 || (got < 0 && errno == ECONNRESET)) fail_closed(sequence_, sasl_.has_value());
    if (got < 0 && errno != EAGAIN && errno != EINTR) fail_with(errno);
    if (got > 0) received_.append(bytes.data(), got);
  }
  return std::string_view(received_).substr(std::exchange(taken_, taken_ + count), count);
}

void Connection::log_in(const SaslSettings& settings, const std::string& host, const Timeouts& timeouts) {
  sasl_.emplace(
      settings, host, [&](std::string_view bytes) { send(bytes, timeouts); },
      [&](size_t count) { return receive(count, timeouts); });
  // SASL has frames of its own.
  framed_ = false;
}

Reply Connection::call(std::string_view method, const Value& arguments, const Timeouts& timeouts) {
  std::string message(kCall);
  encode(text(method), message);
  encode(int32(++sequence_), message);
  encode(arguments, message);
  const Source socket = [&](size_t count) { return receive(count, timeouts); };
  if (!sasl_) {
    std::string frame;
    if (framed_) encode(text(message), frame);
    send(framed_ ? frame : message, timeouts);
    return read_reply(method, socket);
  }
  send(sasl_->to_frame(message), timeouts);
  std::string plain;
  size_t taken = 0;
  return read_reply(method, [&](size_t count) {
    while (plain.size() - taken < count) plain += sasl_->read_frame(socket);
    return std::string_view(plain).substr(std::exchange(taken, taken + count), count);
  });
}

Reply Connection::read_reply(std::string_view method, const Source& source) const {
  std::string_view start = source(4);
  if (sequence_ == 1 && (start.front() == kSaslBad || start.front() == kSaslError)) {
    refuse("it asks for Kerberos; set hive.metastore.sasl.enabled and hive.metastore.kerberos.principal");
  }
  if (framed_) start = source(4);
  const bool is_exception = start == kException;
  if (!is_exception && start != kReply)
    fail(ErrorKind::failed, "the reply is not in Thrift's binary protocol");
  if (decode(Type::text, source).text != method || decode(Type::int32, source).number != sequence_) {
    fail(ErrorKind::failed, "the reply is to another call");
  }
  Value body = decode(Type::structure, source);
  if (is_exception) return {.error = body[1].text, .failed = true};
  if (body.items.empty() || body[0].is_present()) return {.result = std::move(body)};
  std::string error = body.items.front()[1].text;
  return {.result = std::move(body), .error = std::move(error), .failed = true};
}

}  // namespace dredge::thrift
