#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge {

inline size_t hash_of(std::string_view text) { return std::hash<std::string_view>()(text); }

/// With a TextHash, a map of strings can be searched by a view.
struct TextHash {
  using is_transparent = void;
  size_t operator()(std::string_view text) const { return hash_of(text); }
};

/// A FlatIndex is a hash index of the positions of up to four billion items that are kept elsewhere. For a
/// million paths it takes a third of the memory of a node-based map, and misses the cache half as often.
class FlatIndex {
 public:
  explicit FlatIndex(size_t expected = 0) : slots_(std::bit_ceil(std::max<size_t>(2 * expected, 16))) {}

  /// Returns a position that was added with this hash and for which `matches` is true, if there is one.
  template <typename Matches>
  [[nodiscard]] std::optional<size_t> find(size_t hash, Matches matches) const {
    for (size_t at = wrap(hash); slots_[at].number != 0; at = wrap(at + 1)) {
      const Slot slot = slots_[at];
      if (slot.hash == static_cast<uint32_t>(hash) && matches(slot.number - 1)) return slot.number - 1;
    }
    return std::nullopt;
  }

  void add(size_t hash, size_t place) {
    if (2 * ++size_ > slots_.size()) {
      for (const Slot slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
        if (slot.number != 0) put(slot);
      }
    }
    put({static_cast<uint32_t>(hash), static_cast<uint32_t>(place + 1)});
  }

 private:
  struct Slot {
    uint32_t hash = 0;
    /// This is the item's position plus one, so that 0 marks a free slot.
    uint32_t number = 0;
  };

  [[nodiscard]] size_t wrap(size_t at) const { return static_cast<uint32_t>(at) & (slots_.size() - 1); }

  void put(Slot slot) {
    size_t at = wrap(slot.hash);
    while (slots_[at].number != 0) at = wrap(at + 1);
    slots_[at] = slot;
  }

  std::vector<Slot> slots_;
  size_t size_ = 0;
};

}  // namespace dredge
