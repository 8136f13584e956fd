#pragma once

#include "iceberg/handle.h"

namespace dredge::iceberg {

/// Has the store encrypt the table's new files as its properties ask, as PyIceberg does. No other property
/// reaches the store, since whoever may set one must not choose a server or credentials. `before` is the
/// metadata at the last call, if any.
void pass_on_encryption(const Handle& table, const Metadata* before);

}  // namespace dredge::iceberg
