#include "file/parquet/rle.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "base/bytes.h"

namespace dredge::parquet {
namespace {

constexpr size_t kGroup = 8;
/// A group is read and written in whole words, which may reach this far past its end.
constexpr size_t kSlack = 8;
/// A reader whose batch ends inside a byte, as nulls make it do, unpacks the rest of that run value by value.
constexpr size_t kLongestPacked = 256;

/// Undoes `join_lanes`. `Lane` is the size of the lanes that come out.
template <size_t Lane, size_t Bits>
inline uint64_t part_lanes(uint64_t word) {
  if constexpr (Lane == 64) {
    return Bits == 64 ? word : word & ((uint64_t{1} << (Bits % 64)) - 1);
  } else {
    constexpr uint64_t kLowest = UINT64_MAX / ((uint64_t{1} << Lane) + 1) / ((uint64_t{1} << Lane) - 1);
    constexpr uint64_t kLower = kLowest * ((uint64_t{1} << Bits) - 1);
    word = part_lanes<2 * Lane, 2 * Bits>(word);
    return (word & kLower) | (word & ~kLower) << (Lane - Bits);
  }
}

template <typename T, size_t Bits>
void unpack_groups(const char* in, size_t groups, T* out) {
  constexpr uint64_t kMask = (uint64_t{1} << Bits) - 1;
  for (; groups > 0; --groups, in += Bits, out += kGroup) {
    if constexpr (sizeof(T) == 1) {
      const uint64_t word = part_lanes<8, Bits>(load<uint64_t>(in));
      std::memcpy(out, &word, sizeof(word));
    } else {
#pragma GCC unroll 8
      for (size_t i = 0; i < kGroup; ++i)
        out[i] = load<uint64_t>(in + (i * Bits / 8)) >> (i * Bits % 8) & kMask;
    }
  }
}

/// Joins the lanes of a word in pairs, each of which holds `Bits` bits at its low end, until one is left.
template <size_t Lane, size_t Bits>
inline uint64_t join_lanes(uint64_t word) {
  if constexpr (Lane == 64) {
    return word;
  } else {
    constexpr uint64_t kLower = UINT64_MAX / ((uint64_t{1} << Lane) + 1);
    return join_lanes<2 * Lane, 2 * Bits>((word & kLower) | (word & ~kLower) >> (Lane - Bits));
  }
}

template <typename T, size_t Bits>
void pack_groups(const T* in, size_t groups, char* out) {
  constexpr size_t kInWord = sizeof(uint64_t) / sizeof(T);
  for (; groups > 0; --groups, in += kGroup, out += Bits) {
    std::array<uint64_t, 5> words{};
#pragma GCC unroll 4
    for (size_t i = 0; i < kGroup; i += kInWord) {
      const uint64_t joined =
          join_lanes<8 * sizeof(T), Bits>(load<uint64_t>(reinterpret_cast<const char*>(in + i)));
      const size_t shift = i * Bits % 64;
      words[i * Bits / 64] |= joined << shift;
      if (shift + (kInWord * Bits) > 64) words[(i * Bits / 64) + 1] |= joined >> ((64 - shift) % 64);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < (Bits + 7) / 8; ++i) std::memcpy(out + (8 * i), &words[i], sizeof(uint64_t));
  }
}

// Each bit width has its own routine, so that every shift is a constant.
template <typename T>
constexpr auto kUnpackers = []<size_t... Bits>(std::index_sequence<Bits...>) {
  return std::array{&unpack_groups<T, Bits>...};
}(std::make_index_sequence<(8 * sizeof(T)) + 1>());

template <typename T>
constexpr auto kPackers = []<size_t... Bits>(std::index_sequence<Bits...>) {
  return std::array{&pack_groups<T, Bits>...};
}(std::make_index_sequence<(8 * sizeof(T)) + 1>());

/// Returns whether a group's values all equal `value`. It compares whole words, and takes no branch.
template <typename T>
inline bool is_group_of(const T* values, T value) {
  const uint64_t repeated = value * (UINT64_MAX / std::numeric_limits<T>::max());
  uint64_t differences = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < sizeof(T); ++i)
    differences |= load<uint64_t>(reinterpret_cast<const char*>(values) + (8 * i)) ^ repeated;
  return differences == 0;
}

/// Returns how many leading values equal the first, or 0 if they are too few to fill a group.
template <typename T>
inline size_t run_length(std::span<const T> values) {
  size_t length = 0;
  while (length + kGroup <= values.size() && is_group_of(&values[length], values[0])) length += kGroup;
  while (length > 0 && length < values.size() && values[length] == values[0]) ++length;
  return length;
}

/// Returns the first group from `first` on that may start a run of this length, or else the end.
template <typename T>
inline size_t next_possible_run(std::span<const T> values, size_t first, size_t length) {
  for (; first + length <= values.size(); first += kGroup) {
    const T* const start = &values[first];
    if (int{is_group_of(start, *start)} & int{is_group_of(start + length - kGroup, *start)}) return first;
  }
  return values.size();
}

}  // namespace

template <typename T>
void unpack_bits(std::string_view packed, int bits, std::span<T> out) {
  const auto unpack = kUnpackers<T>.at(bits);
  const size_t readable = packed.size() < kSlack ? 0 : (packed.size() - kSlack) / std::max(bits, 1);
  const size_t direct = std::min(readable, out.size() / kGroup);
  unpack(packed.begin(), direct, out.data());
  for (size_t done = direct * kGroup; done < out.size(); done += kGroup) {
    std::array<char, (kGroup * sizeof(T)) + kSlack> padded{};
    packed.copy(padded.data(), bits, std::min(packed.size(), done / kGroup * bits));
    std::array<T, kGroup> group;
    unpack(padded.data(), 1, group.data());
    std::copy_n(group.begin(), std::min(kGroup, out.size() - done), &out[done]);
  }
}

template <typename T>
void pack_bits(std::span<const T> values, int bits, std::string& out) {
  const auto pack = kPackers<T>.at(bits);
  const size_t whole = values.size() / kGroup;
  char* at = grow(out, ((values.size() + kGroup - 1) / kGroup * bits) + kSlack);
  pack(values.data(), whole, at);
  if (values.size() % kGroup != 0) {
    std::array<T, kGroup> last{};
    std::ranges::copy(values.subspan(whole * kGroup), last.begin());
    pack(last.data(), 1, at + (whole * bits));
  }
  out.resize(out.size() - kSlack);
}

template <typename T>
void decode_hybrid(std::string_view encoded, int bits, std::span<T> out) {
  if (std::cmp_greater(bits, 8 * sizeof(T))) damaged("a page packs values into {} bits", bits);
  ByteReader in(encoded);
  while (!out.empty()) {
    const uint64_t header = in.varint();
    const uint64_t length = std::min<uint64_t>(header >> 1, out.size());
    if ((header & 1) != 0) {
      const size_t count = std::min(length * kGroup, out.size());
      unpack_bits(in.rest(), bits, out.first(count));
      in.take(((count * bits) + 7) / 8);
      out = out.subspan(count);
    } else {
      T value = 0;
      const std::string_view bytes = in.take((bits + 7) / 8);
      std::memcpy(&value, bytes.begin(), bytes.size());
      std::fill_n(out.begin(), length, value);
      out = out.subspan(length);
    }
  }
}

template <typename T>
void encode_hybrid(std::span<const T> values, int bits, std::string& out) {
  // A run costs its own bytes and a new header for the packed values after it, and slows readers down.
  const size_t shortest_run = std::max<size_t>(kGroup, 64 / std::max(bits, 1));
  size_t packed = 0;
  const auto flush_packed = [&] {
    while (packed > 0) {
      const size_t count = std::min(packed, kLongestPacked);
      append_varint(out, (count + kGroup - 1) / kGroup << 1 | 1);
      pack_bits(values.first(count), bits, out);
      values = values.subspan(count);
      packed -= count;
    }
  };
  while ((packed = next_possible_run(values, packed, shortest_run)) < values.size()) {
    const size_t run = run_length(values.subspan(packed));
    if (run < shortest_run) {
      packed = std::min(values.size(), packed + std::max(kGroup, run / kGroup * kGroup));
      continue;
    }
    flush_packed();
    append_varint(out, run << 1);
    out.append(reinterpret_cast<const char*>(values.data()), (bits + 7) / 8);
    values = values.subspan(run);
  }
  flush_packed();
}

template void unpack_bits(std::string_view, int, std::span<uint8_t>);
template void unpack_bits(std::string_view, int, std::span<uint32_t>);
template void pack_bits(std::span<const uint8_t>, int, std::string&);
template void pack_bits(std::span<const uint32_t>, int, std::string&);
template void decode_hybrid(std::string_view, int, std::span<uint8_t>);
template void decode_hybrid(std::string_view, int, std::span<uint32_t>);
template void encode_hybrid(std::span<const uint8_t>, int, std::string&);
template void encode_hybrid(std::span<const uint32_t>, int, std::string&);

}  // namespace dredge::parquet
