#include "table/iceberg/manifest_cache.h"

#include <algorithm>

#include "file/avro/binary.h"
#include "table/iceberg/manifest.h"

namespace dredge::iceberg {
namespace {

/// The key holds all that entries inherit from a manifest list, which two lists may give differently.
std::string cache_key(const ManifestFile& file, bool with_partitions) {
  std::string key;
  for (const int64_t number : {int64_t{with_partitions}, file.length, file.spec_id, file.sequence})
    append_zigzag(key, number);
  avro::write_optional(key, file.snapshot_id);
  avro::write_optional(key, file.first_row_id);
  return key + file.path;
}

std::optional<int64_t> unpack_optional(ByteReader& in) {
  return in.varint() != 0 ? std::optional(in.zigzag()) : std::nullopt;
}

std::string pack_manifest(const Manifest& manifest) {
  std::string out;
  for (const ByStatus& counts : {manifest.files, manifest.rows}) {
    for (const int64_t count : {counts.existing, counts.added, counts.deleted}) append_zigzag(out, count);
  }
  append_zigzag(out, manifest.length);
  avro::write_optional(out, manifest.snapshot_id);
  append_varint(out, manifest.entries.size());
  for (std::string_view previous; const ManifestEntry& entry : manifest.entries) {
    const size_t shared = std::ranges::mismatch(entry.path, previous).in1 - entry.path.begin();
    previous = entry.path;
    append_varint(out, shared);
    avro::write_bytes(out, previous.substr(shared));
    avro::write_bytes(out, entry.format);
    append_fixed(out, entry.status);
    append_fixed(out, entry.content);
    for (const auto& number : {entry.snapshot_id, entry.sequence, entry.file_sequence, entry.first_row_id})
      avro::write_optional(out, number);
    for (const int64_t number : {entry.rows, entry.size, entry.sort_order_id}) append_zigzag(out, number);
    append_varint(out, entry.partition.size());
    for (const Value& value : entry.partition) pack_value(value, out);
  }
  return out;
}

Manifest unpack_manifest(ByteReader in) {
  Manifest manifest;
  for (ByStatus* counts : {&manifest.files, &manifest.rows})
    *counts = {.existing = in.zigzag(), .added = in.zigzag(), .deleted = in.zigzag()};
  manifest.length = in.zigzag();
  manifest.snapshot_id = unpack_optional(in);
  manifest.entries.resize(in.varint());
  for (std::string path; ManifestEntry& entry : manifest.entries) {
    path.resize(in.varint());
    entry.path = path.append(in.take(in.zigzag()));
    entry.format = in.take(in.zigzag());
    entry.status = in.fixed<EntryStatus>();
    entry.content = in.fixed<Content>();
    for (auto* number : {&entry.snapshot_id, &entry.sequence, &entry.file_sequence, &entry.first_row_id})
      *number = unpack_optional(in);
    for (int64_t* number : {&entry.rows, &entry.size, &entry.sort_order_id}) *number = in.zigzag();
    entry.partition.resize(in.varint());
    for (Value& value : entry.partition) value = unpack_value(in);
  }
  return manifest;
}

}  // namespace

std::optional<Manifest> ManifestCache::find(const ManifestFile& file, bool with_partitions) const {
  std::unique_lock lock(mutex_);
  auto found = packed_.find(cache_key(file, true));
  if (found == packed_.end() && !with_partitions) found = packed_.find(cache_key(file, false));
  if (found == packed_.end()) return std::nullopt;
  const ByteReader in(found->second);
  lock.unlock();
  return unpack_manifest(in);
}

void ManifestCache::add(const ManifestFile& file, const Manifest& manifest, bool with_partitions) {
  std::string key = cache_key(file, with_partitions);
  std::unique_lock lock(mutex_);
  if (room_ <= 0 || packed_.contains(key)) return;
  lock.unlock();
  std::string packed = pack_manifest(manifest);
  packed.shrink_to_fit();
  lock.lock();
  room_ -= std::ssize(key) + std::ssize(packed);
  packed_.emplace(std::move(key), std::move(packed));
}

}  // namespace dredge::iceberg
