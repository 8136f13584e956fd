#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "base/json_fwd.h"

namespace dredge {

/// Throws Error(damaged) on malformed text, and past the limits on nesting and on counts.
Json parse_json(std::string_view text);
/// Throws Error(refused) unless JSON that is about to be committed is within the limits of `parse_json` and
/// has at most `most_bytes`. A commit past them would lock dredge out of the table.
void check_reopenable(std::string_view text, int64_t most_bytes);

// Writers differ on whether an absent member is left out or null; these take both as absent.

/// The member, or null.
const Json& member(const Json& object, std::string_view key);
std::optional<int64_t> optional_int(const Json& object, std::string_view key);
int64_t required_int(const Json& object, std::string_view key);
std::string optional_string(const Json& object, std::string_view key);
const std::string& required_string(const Json& object, std::string_view key);
std::map<std::string, std::string> string_map(const Json& object, std::string_view key);

/// Fills an object over the one that was there before. Records mostly have the keys of the last, and then
/// nothing is allocated or freed.
class Refill {
 public:
  explicit Refill(Json& object) : members_(as<Json::object_t>(object)) {}
  Refill(const Refill&) = delete;
  Refill& operator=(const Refill&) = delete;
  ~Refill() { drop_stale(); }

  /// The member, which may hold a stale value, for the caller to overwrite.
  Json& operator[](std::string_view key) {
    const auto next = members_.begin() + filled_;
    if (next == members_.end() || next->first != key) return add(key);
    ++filled_;
    return next->second;
  }
  [[nodiscard]] ptrdiff_t size() const { return filled_; }

  /// What `value` holds, after making it an empty one if it was of another type.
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
