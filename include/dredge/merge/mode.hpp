#pragma once

#include <string_view>

namespace dredge {

enum class MergeMode { event_time, commit_time, custom };

/// Hudi's name for the mode.
[[nodiscard]] constexpr std::string_view to_string(MergeMode mode) {
    switch (mode) {
        case MergeMode::event_time: return "EVENT_TIME_ORDERING";
        case MergeMode::commit_time: return "COMMIT_TIME_ORDERING";
        case MergeMode::custom: break;
    }
    return "CUSTOM";
}

/// Hudi's DEFAULT_MERGER_STRATEGY_UUID.
inline constexpr std::string_view event_time_strategy_id = "eeb8d96f-b1e4-49fd-bbf8-28ac514178e5";
/// Hudi's OVERWRITE_MERGER_STRATEGY_UUID.
inline constexpr std::string_view commit_time_strategy_id = "ce9acb64-bde0-424c-9b91-f6ebba25356d";
/// The rule lives in the record's own class.
inline constexpr std::string_view payload_strategy_id = "00000000-0000-0000-0000-000000000000";
inline constexpr std::string_view custom_strategy_id = "1897ef5f-18bc-4557-939c-9d6a8afd1519";

}  // namespace dredge
