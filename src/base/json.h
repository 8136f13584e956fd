#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "base/json_fwd.h"

namespace dredge {

/// Parses JSON. Throws Error(damaged) if the text is malformed, or exceeds the limits on nesting and on the
/// numbers of members and values.
Json parse_json(std::string_view text);
/// Parses a server's reply, and returns null if it is not JSON. The parser's own error would quote the text,
/// which may hold a secret.
Json json_or_null(std::string_view text);
/// Throws Error(refused) unless JSON that is about to be committed is within the limits of `parse_json` and
/// has at most `most_bytes`. A commit past them would lock dredge out of the table.
void check_reopenable(std::string_view text, int64_t most_bytes);

// Writers either leave an absent member out or write null. The functions below treat both as absent.

/// Returns the member of this name, or a JSON null if there is none.
const Json& member(const Json& object, std::string_view key);
std::optional<int64_t> optional_int(const Json& object, std::string_view key);
int64_t required_int(const Json& object, std::string_view key);
std::string optional_string(const Json& object, std::string_view key);
const std::string& required_string(const Json& object, std::string_view key);
std::map<std::string, std::string> string_map(const Json& object, std::string_view key);

/// A JsonObjectOverwriter overwrites a JSON object in place, member by member. A record mostly has the same
/// keys as the one before, and then nothing is allocated or freed.
class JsonObjectOverwriter {
 public:
  explicit JsonObjectOverwriter(Json& object) : members_(as<Json::object_t>(object)) {}
  JsonObjectOverwriter(const JsonObjectOverwriter&) = delete;
  JsonObjectOverwriter& operator=(const JsonObjectOverwriter&) = delete;
  ~JsonObjectOverwriter() { drop_stale(); }

  /// Returns the member for the caller to overwrite. It may still hold a stale value.
  Json& operator[](std::string_view key) {
    const auto next = members_.begin() + filled_;
    if (next == members_.end() || next->first != key) return add(key);
    ++filled_;
    return next->second;
  }
  [[nodiscard]] ptrdiff_t size() const { return filled_; }

  /// Returns the `T` that `value` holds. A value of another type is first replaced with an empty `T`.
  template <typename T>
  static T& as(Json& value) {
    if (value.get_ptr<T*>() == nullptr) value = T();
    return *value.get_ptr<T*>();
  }

 private:
  Json& add(std::string_view key);
  void drop_stale() {
    while (std::ssize(members_) > filled_) members_.pop_back();
  }

  Json::object_t& members_;
  ptrdiff_t filled_ = 0;
};

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace dredge
