#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace dredge {

/// Numbered as in Parquet. The last three are Avro's: `deflate` is gzip without the wrapper, and `bzip2` and
/// `xz` are only read.
enum class Codec : uint8_t { none, snappy, gzip, lzo, brotli, lz4_hadoop, zstd, lz4_raw, deflate, bzip2, xz };

/// A Parquet codec as Spark and Iceberg name it. Throws Error(usage).
Codec parse_codec(std::string_view name);

/// Appends to `out`.
void compress(Codec codec, std::optional<int> level, std::string_view input, std::string& out);
/// Appends exactly `size` bytes to `out`, or throws Error(damaged).
void decompress(Codec codec, std::string_view input, size_t size, std::string& out);
/// Appends up to `limit` bytes to `out`, or throws Error(damaged).
void decompress_at_most(Codec codec, std::string_view input, size_t limit, std::string& out);
constexpr size_t kLargestUnsizedOutput = size_t{512} << 20;
/// For data whose size is not recorded: snappy, gzip, zstd and Avro's three.
std::string decompress_whole(Codec codec, std::string_view input);

uint32_t crc32(std::string_view bytes);

}  // namespace dredge
