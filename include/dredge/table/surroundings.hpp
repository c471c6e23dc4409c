#pragma once

#include <dredge/core/reason.hpp>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace dredge {

/// What a table's cleaner is told of the lake around it. `lake::look_around` makes one.
/// By default a cleaner sees no other table, and deletes only inside its own.
struct Surroundings {
    /// Folders in which the table's own files may be deleted too. Each is an absolute path or a URL.
    std::vector<std::string> places{};
    /// Why a file must stay for another table's sake; empty if it need not. It gets the path as a
    /// plan spells it, from several threads at once.
    std::function<std::string(std::string_view path)> reason_to_keep{};
    /// Added to the plan's.
    std::vector<std::string> notices{};
    /// Like `reason_to_keep`, for any other cause.
    std::function<Reason(std::string_view path)> other_reason{};

    [[nodiscard]] Reason why_kept(std::string_view path) const {
        Reason needed{"needed_by_other_table"_code, reason_to_keep ? reason_to_keep(path) : std::string()};
        return needed.empty() && other_reason ? other_reason(path) : needed;
    }
};

}  // namespace dredge
