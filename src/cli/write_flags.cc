#include "base/error.h"
#include "base/text.h"
#include "cli/flags.h"

namespace dredge::cli {
namespace {

void set_table_format(Invocation& to, const std::string& name) {
  if (lower(name) != "delta" && lower(name) != "iceberg")
    fail(ErrorKind::usage, "'{}' is neither delta nor iceberg", name);
  to.create.format = lower(name) == "delta" ? TableFormat::delta : TableFormat::iceberg;
}

void set_merge_schema(Invocation& to, const std::string& value) {
  if (lower(value) != "true" && lower(value) != "false")
    fail(ErrorKind::usage, "'{}' is neither true nor false", value);
  to.append.merge_schema = lower(value) == "true";
}

TextOptions& text_options(Invocation& of) {
  return of.command == Command::create ? of.create.text : of.append.text;
}

char one_character(const std::string& text) {
  if (text == "\\t" || lower(text) == "tab") return '\t';
  if (text.size() != 1) fail(ErrorKind::usage, "'{}' is not one ASCII character, nor \\t for a tab", text);
  return text.front();
}

void set_header(Invocation& to, bool has_header) {
  if (text_options(to).header == !has_header) fail(ErrorKind::usage, "give either --header or --no-header");
  text_options(to).header = has_header;
}

}  // namespace

std::vector<FlagSpec> write_flag_specs() {
  using enum Command;
  constexpr bool kRepeatable = true;
  using Text = const std::string&;
  const IngestOptions defaults;

  // clang-format off
  return {
      {"--table-format", "delta|iceberg", "Table", {create}, "The new table's format", set_table_format},
      {"--schema", "COLUMNS", "Table", {create}, "Columns as in Spark: 'id bigint not null, tags array<string>'",
       [](Invocation& to, Text columns) { to.create.schema = columns; }},
      {"--like", "FILE", "Table", {create}, "Take the columns of this file, or folder of files",
       [](Invocation& to, Text file) { to.create.like = file; }},
      {"--partition-by", "COLUMNS", "Table", {create}, "Columns, or for Iceberg also transforms such as days(ts)",
       [](Invocation& to, Text list) { to.create.partition_by.push_back(list); }, kRepeatable},
      {"--property", "KEY=VALUE", "Table", {create}, "A table property; may be repeated",
       [](Invocation& to, Text pair) { add_pair(to.create.properties, pair); }, kRepeatable},
      {"--location", "URL", "Table", {create}, "With --catalog: where the files go (default: the catalog's choice)",
       [](Invocation& to, Text location) { to.create.location = location; }},

      {"--merge-schema", "", "Rows", {append},
       "Add columns and widen types to fit the rows; --merge-schema=false beats autoMerge", set_merge_schema},

      {"--delimiter", "CHAR", "Text", {create, append}, "CSV: what separates fields, such as ';' or '\\t' (default: by the header)",
       [](Invocation& to, Text mark) { text_options(to).delimiter = one_character(mark); }},
      {"--escape", "CHAR", "Text", {create, append},
       R"(CSV: what escapes a quote: '\' as in Spark, or '"' (default: whichever fits the file))",
       [](Invocation& to, Text mark) { text_options(to).escape = one_character(mark); }},
      {"--null", "TEXT", "Text", {create, append}, "CSV: a field that means null, such as NA; may be repeated",
       [](Invocation& to, Text word) { text_options(to).nulls.push_back(word); }, kRepeatable},
      {"--no-header", "", "Text", {create, append}, "CSV: there is no header, and the fields are the table's columns in order",
       [](Invocation& to, Text) { set_header(to, false); }},
      {"--header", "", "Text", {create, append}, "CSV: the first row is the header, whatever it looks like",
       [](Invocation& to, Text) { set_header(to, true); }},
      {"--date-format", "PATTERN", "Text", {create, append}, "How dates are spelled, such as dd/MM/yyyy or %m/%d/%y",
       [](Invocation& to, Text pattern) { text_options(to).date_format = pattern; }},
      {"--decimal", ".|,", "Text", {create, append}, "The decimal mark; the other one stands between thousands",
       [](Invocation& to, Text mark) { text_options(to).decimal = one_character(mark); }},

      {"--brokers", "HOSTS", "Kafka", {ingest}, "host:port, joined by commas",
       [](Invocation& to, Text hosts) { to.ingest.brokers = hosts; }},
      {"--topic", "NAME", "Kafka", {ingest}, "The topic, whose messages are JSON objects",
       [](Invocation& to, Text topic) { to.ingest.topic = topic; }},
      {"--kafka", "KEY=VALUE", "Kafka", {ingest}, "A setting of librdkafka, such as security.protocol; may be repeated",
       [](Invocation& to, Text pair) { add_pair(to.ingest.kafka, pair); }, kRepeatable},
      {"--commit-size", "SIZE", "Kafka", {ingest},
       "Commit after this much (default: " + format_size(defaults.commit_size) + ")",
       [](Invocation& to, Text size) { to.ingest.commit_size = parse_size(size); }},
      {"--commit-interval", "DURATION", "Kafka", {ingest},
       "Commit after this long (default: " + format_duration(defaults.commit_interval) + ")",
       [](Invocation& to, Text time) { to.ingest.commit_interval = parse_duration(time); }},
      {"--dead-letter", "FILE", "Kafka", {ingest}, "Append bad records to this file instead of stopping",
       [](Invocation& to, Text file) { to.ingest.dead_letter = file; }},
      {"--until-caught-up", "", "Kafka", {ingest}, "Stop at the messages that the topic holds now",
       [](Invocation& to, Text) { to.ingest.until_caught_up = true; }},
      {"--accept-loss", "", "Kafka", {ingest}, "Go on although Kafka no longer has messages that the table is due",
       [](Invocation& to, Text) { to.ingest.accept_loss = true; }},

      {"--set", "KEY=VALUE", "Properties", {config}, "Set a table property; may be repeated",
       [](Invocation& to, Text pair) { add_pair(to.changes.set, pair); }, kRepeatable},
      {"--unset", "KEY", "Properties", {config}, "Remove a table property; may be repeated",
       [](Invocation& to, Text key) { to.changes.unset.push_back(key); }, kRepeatable},
  };
  // clang-format on
}

}  // namespace dredge::cli
