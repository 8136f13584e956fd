#include "base/json.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/error.h"
#include "dredge/units.h"

namespace dredge {
namespace {

constexpr size_t kMaxDepth = 256;
constexpr size_t kMostValues = 10'000'000;
/// An object's size is limited because members keep their order, so adding one compares it with all before
/// it.
constexpr size_t kMostMembers = 50'000;

// Nesting is limited because copying and printing recurse, although the parser does not.
void check_limits(std::string_view text) {
  const auto opens = [](char c) { return c == '[' || c == '{'; };
  if (text.size() < kMostMembers && std::cmp_less_equal(std::ranges::count_if(text, opens), kMaxDepth))
    return;
  std::vector<size_t> members{0};
  size_t values = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\') ++i;
    if (c == '"') quoted = !quoted;
    if (quoted) continue;
    if (opens(c)) members.push_back(0);
    if ((c == ']' || c == '}') && members.size() > 1) members.pop_back();
    if (members.size() > kMaxDepth + 1)
      damaged("JSON is nested deeper than the limit of {} levels", kMaxDepth);
    if (c == ':' && ++members.back() > kMostMembers)
      damaged("a JSON object has more than the limit of {} members", kMostMembers);
    if ((c == ',' || opens(c)) && ++values > kMostValues)
      damaged("JSON has more than the limit of {} values", kMostValues);
  }
}

}  // namespace

Json parse_json(std::string_view text) {
  check_limits(text);
  // The parser takes a NUL for the end of the text, which would hide a zeroed tail.
  if (text.contains('\0')) damaged("malformed JSON (it holds a NUL byte)");
  try {
    return Json::parse(text);
  } catch (const Json::exception&) {
    throw current_error();
  }
}

Json json_or_null(std::string_view text) {
  try {
    return parse_json(text);
  } catch (const Error&) {
    return {};
  }
}

void check_reopenable(std::string_view text, int64_t most_bytes) {
  try {
    if (std::ssize(text) > most_bytes)
      damaged("JSON is longer than the limit of {}", format_size(most_bytes));
    check_limits(text);
  } catch (const Error& error) {
    refuse("nothing was committed, as dredge could not read the new metadata again: {}", error.what());
  }
}

Json& JsonObjectOverwriter::add(std::string_view key) {
  constexpr size_t kUsualMembers = 8;
  drop_stale();
  // Keys are constant, so growing the vector copies every member.
  if (filled_ == 1) members_.reserve(kUsualMembers);
  Json& value = members_[std::string(key)];
  filled_ = std::ssize(members_);
  return value;
}

const Json& member(const Json& object, std::string_view key) {
  static const Json null;
  const auto* members = object.get_ptr<const Json::object_t*>();
  if (members == nullptr) return null;
  for (const auto& [name, value] : *members) {
    if (name == key) return value;
  }
  return null;
}

std::optional<int64_t> optional_int(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  if (value.is_null()) return std::nullopt;
  if (!value.is_number_integer()) damaged("'{}' is not a whole number", key);
  return value.get<int64_t>();
}

int64_t required_int(const Json& object, std::string_view key) {
  const auto value = optional_int(object, key);
  if (!value) damaged("'{}' is missing", key);
  return *value;
}

std::string optional_string(const Json& object, std::string_view key) {
  return member(object, key).is_null() ? std::string() : required_string(object, key);
}

const std::string& required_string(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  if (!value.is_string()) damaged("'{}' is missing or not a string", key);
  return value.get_ref<const std::string&>();
}

std::map<std::string, std::string> string_map(const Json& object, std::string_view key) {
  std::map<std::string, std::string> result;
  for (const auto& [name, value] : member(object, key).items()) {
    if (!value.is_null()) result[name] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  return result;
}

}  // namespace dredge
