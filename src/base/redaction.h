#pragma once

#include <array>
#include <string>
#include <string_view>

namespace dredge {

/// What is shown in the place of a secret.
constexpr std::string_view kHidden = "(hidden)";

/// The words that mark a secret, as `squeezed_name` spells them.
constexpr auto kSecretWords = std::to_array<std::string_view>(
    {"secret", "password", "passwd", "pwd", "passphrase", "token", "credential", "authorization", "accesskey",
     "accountkey", "apikey", "privatekey", "encryptionkey", "ssekey", "customerkey", "jaas", "userinfo",
     "signature"});

/// Gives the text in lower case, without the marks that join words.
std::string squeezed_name(std::string_view text);

/// Whether the name of a setting or a parameter suggests that its value is a secret.
bool names_a_secret(std::string_view name);

/// Hides the secrets in a text that may quote a misplaced argument: the password of `user:password@host`, and
/// the value of `name=value` where the name suggests one. A folder such as `/token=7/` is a partition, and
/// stays.
std::string redacted(std::string_view text);

}  // namespace dredge
