#include "storage/kerberos/login.h"

#include <krb5.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>
#include <mutex>

#include "base/text.h"

namespace dredge::kerberos {
namespace {

std::string first_setting(const Settings& settings, std::initializer_list<const char*> keys,
                          const char* variable = nullptr) {
  for (const char* key : keys) {
    if (const auto value = settings.text(key); value && !trim(*value).empty())
      return std::string(trim(*value));
  }
  const char* value = variable != nullptr ? std::getenv(variable) : nullptr;
  return value != nullptr ? value : "";
}

/// A TicketCache holds what the library has handed out about one cache, and frees it.
class TicketCache {
 public:
  TicketCache() = default;
  TicketCache(const TicketCache&) = delete;
  TicketCache& operator=(const TicketCache&) = delete;
  ~TicketCache() {
    if (context_ == nullptr) return;
    krb5_free_cred_contents(context_, &ticket_);
    krb5_free_principal(context_, owner_);
    if (cache_ != nullptr) krb5_cc_close(context_, cache_);
    krb5_free_context(context_);
  }

  bool open(const std::string& name) {
    return krb5_init_context(&context_) == 0 &&
           (name.empty() ? krb5_cc_default(context_, &cache_)
                         : krb5_cc_resolve(context_, name.c_str(), &cache_)) == 0 &&
           krb5_cc_get_principal(context_, cache_, &owner_) == 0;
  }

  /// Returns whether the ticket-granting ticket is past half its life, and renewing it would lengthen that.
  bool is_due() {
    const auto realm = static_cast<int>(owner_->realm.length);
    krb5_creds wanted{.client = owner_};
    if (krb5_build_principal_ext(context_, &wanted.server, realm, owner_->realm.data, KRB5_TGS_NAME_SIZE,
                                 KRB5_TGS_NAME, realm, owner_->realm.data, 0) != 0)
      return false;
    const bool is_found = krb5_cc_retrieve_cred(context_, cache_, 0, &wanted, &ticket_) == 0;
    krb5_free_principal(context_, wanted.server);
    krb5_timestamp now = 0;
    if (!is_found || krb5_timeofday(context_, &now) != 0) return false;
    // The library's times are unsigned, though their type is not.
    const auto seconds = [](krb5_timestamp time) { return int64_t{static_cast<uint32_t>(time)}; };
    const auto [issued, start, end, last] = ticket_.times;
    return seconds(last) > seconds(end) &&
           2 * seconds(now) > seconds(start != 0 ? start : issued) + seconds(end);
  }

  void renew() {
    krb5_free_cred_contents(context_, &ticket_);
    ticket_ = {};
    krb5_ccache fresh = nullptr;
    if (krb5_get_renewed_creds(context_, &ticket_, owner_, cache_, nullptr) != 0 ||
        krb5_cc_new_unique(context_, "MEMORY", nullptr, &fresh) != 0)
      return;
    // A move replaces the cache in one step, so its other users never find it empty.
    const bool is_moved = krb5_cc_initialize(context_, fresh, owner_) == 0 &&
                          krb5_cc_store_cred(context_, fresh, &ticket_) == 0 &&
                          krb5_cc_move(context_, fresh, cache_) == 0;
    if (!is_moved) krb5_cc_destroy(context_, fresh);
  }

 private:
  krb5_context context_ = nullptr;
  krb5_ccache cache_ = nullptr;
  krb5_principal owner_ = nullptr;
  krb5_creds ticket_{};
};

}  // namespace

Login Login::in(const Settings& settings) {
  Login login{
      .principal = first_setting(
          settings, {"spark.kerberos.principal", "spark.yarn.principal", "security.kerberos.login.principal"},
          "KRB5PRINCIPAL"),
      .keytab = first_setting(
          settings, {"spark.kerberos.keytab", "spark.yarn.keytab", "security.kerberos.login.keytab"},
          "KRB5KEYTAB"),
      .cache = first_setting(settings, {"hdfs.kerberos_ticket", "hdfs.kerberos-ticket",
                                        "hadoop.security.kerberos.ticket.cache.path"})};
  if (!login.keytab.empty() && ::access(login.keytab.c_str(), R_OK) != 0)
    fail(ErrorKind::usage, "{}: the keytab cannot be read; check its path and its permissions", login.keytab);
  return login;
}

std::string Login::advice() const {
  if (keytab.empty()) return "run kinit, or give spark.kerberos.principal and spark.kerberos.keytab";
  return fmt::format("check that {} holds the current keys of {}", keytab,
                     principal.empty() ? "its principal" : principal);
}

void renew_ticket(const std::string& cache) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  TicketCache tickets;
  if (tickets.open(cache) && tickets.is_due()) tickets.renew();
}

}  // namespace dredge::kerberos
