#pragma once

#include <string>
#include <string_view>

#include "base/compression.h"

namespace dredge {

/// Appends to `out` one compressed stream that holds `prefix` and then the `size` bytes in `compressed`,
/// without compressing those again. `compressed` must be known to be valid. Returns false, with `out` as it
/// was, for a codec or a stream that does not allow it.
bool prefix_compressed(Codec codec, std::string_view prefix, std::string_view compressed, size_t size,
                       std::string& out);

}  // namespace dredge
