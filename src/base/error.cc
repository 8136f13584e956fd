#include "base/error.h"

#include <fmt/format.h>

#include <system_error>

#include "base/json.h"
#include "base/redaction.h"

namespace dredge {

void throw_error(ErrorKind kind, fmt::string_view format, fmt::format_args args) {
  throw Error(kind, fmt::vformat(format, args));
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    // Every message passes here on its way to a report, and any may quote a misplaced argument.
    return {error.kind(), redacted(error.what())};
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    return {ErrorKind::damaged,
            fmt::format("malformed JSON ({})", message.substr(message.find("] ") + 2, 200))};
  } catch (const std::bad_alloc&) {
    return {ErrorKind::failed, "out of memory; lower --parallelism or --memory-limit"};
  } catch (const std::system_error& error) {
    // This is how std::thread fails. dredge's own calls to the system throw an Error that names the file.
    if (error.code() != std::errc::resource_unavailable_try_again)
      return {ErrorKind::failed, redacted(error.what())};
    return {
        ErrorKind::failed,
        "cannot start a thread; raise the limit on processes (ulimit -u) or on address space (ulimit -v)"};
  } catch (const std::exception& error) {
    return {ErrorKind::failed, redacted(error.what())};
  }
}

}  // namespace dredge
