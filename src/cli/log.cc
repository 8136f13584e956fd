#include "cli/log.h"

#include <fmt/format.h>
#include <unistd.h>

#include "base/calendar.h"
#include "base/clock.h"
#include "base/joined.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/render.h"

namespace dredge::cli {
namespace {

std::string describe_outcome(const TableReport& table) {
  std::vector<std::string> clauses{std::string(name_of(table.status))};
  if (table.status == Status::skipped && table.error) clauses.emplace_back(table.error->what());
  if (table.health) clauses.push_back(fmt::format("score {}", table.health->score.total));
  if (table.written) clauses.push_back("wrote " + counted(table.written->rows, "row"));
  for (const StepReport& step : table.steps) {
    if ((step.changed || step.unfinished) && !step.summary.empty()) clauses.push_back(step.summary);
  }
  return joined(clauses, "; ");
}

}  // namespace

void Log::write(std::string_view level, const LogRecord& record) const {
  const std::string time = format_date_time(to_millis(Clock().now()) * 1000, 3) + "Z";
  if (!is_json_) {
    const std::string about = record.table.empty() ? "" : record.table + ": ";
    write_text(stderr,
               printable(fmt::format("{} {}{}: {}", time, about, record.event, record.message)) + "\n");
    return;
  }
  const Json line{{"time", time},
                  {"level", level},
                  {"table", record.table.empty() ? Json() : Json(record.table)},
                  {"event", record.event},
                  {"message", record.message}};
  // Only ASCII is written, so that no character can drive a terminal or pass for the end of a line.
  write_text(stderr, line.dump(-1, ' ', true, Json::error_handler_t::replace) + "\n");
}

void Log::write_outcome(const TableReport& table, size_t count) const {
  if (!is_json_) write_text(stderr, render_errors(table, count, Style::of(STDERR_FILENO)));
  for (const Error& error : is_json_ ? distinct_errors(table) : std::vector<Error>())
    write("error",
          {.table = table.table, .event = std::string(name_of(error.kind())), .message = error.what()});
  if (tells_outcomes_)
    write("info", {.table = table.table, .event = "done", .message = describe_outcome(table)});
}

void Log::write_error(const Error& error) const {
  if (is_json_) return write("error", {.event = std::string(name_of(error.kind())), .message = error.what()});
  write_text(stderr, render_error(error, Style::of(STDERR_FILENO)));
}

}  // namespace dredge::cli
