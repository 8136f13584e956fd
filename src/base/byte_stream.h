#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>

namespace dredge {

/// Fills `out` with the next bytes, and returns how many they are. Only at the end are they fewer than fit.
using ByteStream = std::move_only_function<size_t(std::span<char> out)>;

/// How many of a file's first bytes tell whether it is compressed.
constexpr size_t kCompressionMagicSize = 4;

/// Whether a file that starts with these bytes is in the format of gzip or zstd.
bool is_compressed(std::string_view start);

/// The contents of `file`, whose first bytes are `start`, with any gzip or zstd undone. Files that were
/// joined are read to the end. The stream throws Error(damaged) if the file is cut short or fails its
/// checksum.
ByteStream decompressed(ByteStream file, std::string_view start);

}  // namespace dredge
