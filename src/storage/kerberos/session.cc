#include "storage/kerberos/session.h"

#include <gssapi/gssapi_ext.h>
#include <gssapi/gssapi_krb5.h>

#include <array>
#include <functional>
#include <mutex>
#include <vector>

#include "base/text.h"

namespace dredge::kerberos {
namespace {

gss_buffer_desc as_buffer(std::string_view bytes) { return {bytes.size(), const_cast<char*>(bytes.begin())}; }

/// Copies a buffer that the library has made, and frees it.
std::string take(gss_buffer_desc& buffer) {
  std::string bytes(static_cast<const char*>(buffer.value),
                    static_cast<const char*>(buffer.value) + buffer.length);
  OM_uint32 ignored = 0;
  gss_release_buffer(&ignored, &buffer);
  return bytes;
}

gss_OID spnego_oid() {
  // This is 1.3.6.1.5.5.2, for which the library exports no name.
  static std::array<char, 6> bytes{0x2b, 0x06, 0x01, 0x05, 0x05, 0x02};
  static gss_OID_desc oid{bytes.size(), bytes.data()};
  return &oid;
}

}  // namespace

struct Session::State {
  State(Login who, std::string whom, gss_OID how)
      : login(std::move(who)), service(std::move(whom)), mechanism(how) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    gss_delete_sec_context(&minor, &context, GSS_C_NO_BUFFER);
    gss_release_cred(&minor, &credentials);
    gss_release_name(&minor, &target);
    gss_release_name(&minor, &user);
  }

  /// Throws unless the call that returned `major` succeeded. `action` completes "cannot ...".
  void check(OM_uint32 major, std::string_view action, std::string_view advice) const {
    if (GSS_ERROR(major) == 0) return;
    OM_uint32 ignored = 0;
    OM_uint32 more = 0;
    gss_buffer_desc words{};
    gss_display_status(&ignored, minor != 0 ? minor : major, minor != 0 ? GSS_C_MECH_CODE : GSS_C_GSS_CODE,
                       GSS_C_NO_OID, &more, &words);
    refuse("cannot {} with Kerberos: {}; {}", action, printable(take(words)), advice);
  }

  void import(std::string_view name, gss_OID type, gss_name_t& result) {
    gss_buffer_desc text = as_buffer(name);
    check(gss_import_name(&minor, &text, type, &result), fmt::format("use the name {}", name),
          "check its spelling");
  }

  void acquire() {
    // Tickets from a keytab stay in memory, so that they neither replace nor borrow the user's own. The
    // library fetches new ones there when half their life has passed.
    const std::string cache = login.keytab.empty()
                                  ? login.cache
                                  : fmt::format("MEMORY:dredge-{:x}", std::hash<std::string>()(login.key()));
    std::vector<gss_key_value_element_desc> places;
    if (!cache.empty()) places.push_back({"ccache", cache.c_str()});
    if (!login.keytab.empty()) places.push_back({"client_keytab", login.keytab.c_str()});
    if (login.keytab.empty()) renew_ticket(cache);
    if (!login.principal.empty()) import(login.principal, GSS_KRB5_NT_PRINCIPAL_NAME, user);
    const gss_key_value_set_desc store{static_cast<OM_uint32>(places.size()), places.data()};
    gss_OID_set_desc only{1, gss_mech_krb5};
    // SPNEGO would hide why Kerberos has no credentials, so it is asked only once they are known to be there.
    for (gss_OID each : {gss_mech_krb5, mechanism}) {
      if (credentials != GSS_C_NO_CREDENTIAL && each == gss_mech_krb5) break;
      gss_release_cred(&minor, &credentials);
      only.elements = each;
      OM_uint32 life = 0;
      check(
          gss_acquire_cred_from(&minor, user, GSS_C_INDEFINITE, &only, GSS_C_INITIATE,
                                places.empty() ? GSS_C_NO_CRED_STORE : &store, &credentials, nullptr, &life),
          "log in", login.advice());
      if (life == 0) refuse("cannot log in with Kerberos: the ticket has expired; {}", login.advice());
    }
  }

  Login login;
  std::string service;
  gss_OID mechanism;
  OM_uint32 minor = 0;
  gss_name_t user = GSS_C_NO_NAME;
  gss_name_t target = GSS_C_NO_NAME;
  gss_cred_id_t credentials = GSS_C_NO_CREDENTIAL;
  gss_ctx_id_t context = GSS_C_NO_CONTEXT;
  bool is_established = false;
};

Session::Session(const Login& login, const std::string& service, const std::string& host, Mechanism mechanism)
    : state_(std::make_unique<State>(login, service + "/" + host,
                                     mechanism == Mechanism::spnego ? spnego_oid() : gss_mech_krb5)) {
  state_->import(service + "@" + host, GSS_C_NT_HOSTBASED_SERVICE, state_->target);
  // Threads that logged in together would each fill the same cache.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  state_->acquire();
}

Session::~Session() = default;

std::string Session::user() const {
  State& state = *state_;
  gss_release_name(&state.minor, &state.user);
  gss_buffer_desc text{};
  OM_uint32 major = gss_inquire_cred(&state.minor, state.credentials, &state.user, nullptr, nullptr, nullptr);
  if (major == GSS_S_COMPLETE) major = gss_display_name(&state.minor, state.user, &text, nullptr);
  const std::string principal = take(text);
  state.check(major, "log in", state.login.advice());
  return principal.substr(0, principal.find_first_of("/@"));
}

std::string Session::step(std::string_view token) {
  constexpr OM_uint32 kWanted = GSS_C_MUTUAL_FLAG | GSS_C_SEQUENCE_FLAG | GSS_C_INTEG_FLAG | GSS_C_CONF_FLAG;
  State& state = *state_;
  gss_buffer_desc in = as_buffer(token);
  gss_buffer_desc out{};
  const OM_uint32 major =
      gss_init_sec_context(&state.minor, state.credentials, &state.context, state.target, state.mechanism,
                           kWanted, 0, GSS_C_NO_CHANNEL_BINDINGS, &in, nullptr, &out, nullptr, nullptr);
  std::string next = take(out);
  state.check(
      major, "log in to " + state.service,
      "check the server's name, and that its principal is in the realm that krb5.conf gives that host");
  state.is_established = major == GSS_S_COMPLETE;
  return next;
}

bool Session::is_established() const { return state_->is_established; }

std::string Session::wrap(std::string_view message, bool encrypts) {
  gss_buffer_desc in = as_buffer(message);
  gss_buffer_desc out{};
  int is_encrypted = 0;
  const OM_uint32 major = gss_wrap(&state_->minor, state_->context, encrypts ? 1 : 0, GSS_C_QOP_DEFAULT, &in,
                                   &is_encrypted, &out);
  std::string wrapped = take(out);
  state_->check(major, "protect a message", "run again");
  if (encrypts && is_encrypted == 0) refuse("Kerberos cannot encrypt messages to {}", state_->service);
  return wrapped;
}

std::string Session::unwrap(std::string_view message, bool must_be_encrypted) {
  gss_buffer_desc in = as_buffer(message);
  gss_buffer_desc out{};
  int is_encrypted = 0;
  const OM_uint32 major = gss_unwrap(&state_->minor, state_->context, &in, &out, &is_encrypted, nullptr);
  std::string plain = take(out);
  state_->check(major, "check a message", "look at the network on the way to " + state_->service);
  if (major != GSS_S_COMPLETE || (must_be_encrypted && is_encrypted == 0))
    refuse("a message from {} is out of order, or lacks the agreed protection", state_->service);
  return plain;
}

}  // namespace dredge::kerberos
