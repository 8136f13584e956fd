#include "delta/column_default.h"

#include <string>

#include "base/text.h"

namespace dredge::delta {
namespace {

/// The text between the quotes of `'it\'s'`. Spark escapes nothing but quotes and backslashes.
std::optional<std::string> unquoted(std::string_view literal) {
  if (literal.size() < 2 || !literal.ends_with('\'')) return std::nullopt;
  std::string text;
  for (std::string_view rest = literal.substr(1, literal.size() - 2); !rest.empty(); rest.remove_prefix(1)) {
    if (rest.starts_with(R"(\\)") || rest.starts_with(R"(\')") || rest.starts_with("''")) {
      rest.remove_prefix(1);
    } else if (rest.front() == '\\' || rest.front() == '\'') {
      return std::nullopt;
    }
    text += rest.front();
  }
  return text;
}

/// The literal as `parse_value` takes it: without quotes, the name of its type, or a number's suffix.
std::optional<std::string> literal_text(std::string_view literal) {
  const size_t quote = literal.find('\'');
  if (quote == std::string_view::npos) {
    std::string word = lower(literal);
    if (word == "true" || word == "false") return word;
    const std::string_view number = literal.substr(0, literal.find_last_not_of("YSLBDF") + 1);
    return parse_number<double>(number) ? std::optional<std::string>(number) : std::nullopt;
  }
  const std::string prefix = lower(trim(literal.substr(0, quote)));
  const auto text = unquoted(literal.substr(quote));
  if (prefix == "x") return text.and_then([](const std::string& digits) { return from_hex(digits); });
  const bool is_known =
      prefix.empty() || prefix == "date" || prefix == "timestamp" || prefix == "timestamp_ntz";
  return is_known ? text : std::nullopt;
}

}  // namespace

std::optional<Value> parse_default(const Type& type, std::string_view sql) {
  constexpr std::string_view kCast = "CAST(";
  sql = trim(sql);
  bool was_float = false;
  // Spark casts a default only to a wider type, and of those casts only a float's shows in the digits.
  while (sql.starts_with(kCast) && sql.ends_with(')') && sql.contains(" AS ")) {
    was_float |= sql.ends_with(" AS FLOAT)");
    sql = trim(sql.substr(kCast.size(), sql.rfind(" AS ") - kCast.size()));
  }
  if (equals_ignoring_case(sql, "null")) return Value();
  const auto text = literal_text(sql);
  if (!text) return std::nullopt;
  return parse_value(was_float && type.is_real() ? Type{.kind = TypeKind::float32} : type, *text);
}

}  // namespace dredge::delta
