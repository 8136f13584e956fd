#pragma once

#include "import/csv_layout.h"
#include "store/store.h"

namespace dredge::input {

/// Reads the whole file both with doubled quotes and with backslashes, and returns the escape under which it
/// is well formed. Throws Error(refused) if it is under both, and they give different values.
char find_escape(const InputFile& file, const CsvLayout& layout);

}  // namespace dredge::input
