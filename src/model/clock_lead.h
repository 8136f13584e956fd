#pragma once

#include <string>

#include "model/context.h"

namespace dredge {

/// How far this machine's clock is ahead of the one that stamps the files in `folder`.
Duration measure_clock_lead(const Context& context, const std::string& folder);

}  // namespace dredge
