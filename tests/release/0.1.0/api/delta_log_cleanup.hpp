#pragma once

#include <dredge/delta/log_cleanup.hpp>

#include "core_models.hpp"

namespace pin {

inline void delta_log_cleanup() {
    returns<std::size_t>(delta::cleanup_expired_logs(fs, clock, text, given<Duration>()));
}

}  // namespace pin
