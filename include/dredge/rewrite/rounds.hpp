#pragma once

#include <dredge/rewrite/run.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

// Small files shrink when they are merged, so the outputs of one plan may be small in turn.
namespace dredge::rewrite {

/// Says whether a file may be taken, given its path.
using Admit = std::function<bool(const std::string&)>;

/// Any file, or just those listed.
[[nodiscard]] Admit admitting(const std::optional<std::vector<std::string>>& only_files);

struct RoundRequest {
    bool is_first = true;  ///< A later one is planned on the table as it then is.
    Admit admit{};
    std::optional<std::uint64_t> max_bytes{};

    /// The run's options, for this round.
    [[nodiscard]] CompactOptions narrowed(CompactOptions options) const {
        options.purge = options.purge && is_first;
        options.max_rewrite = max_bytes;
        return options;
    }
};

/// A plan, and the means to carry it out.
struct Round {
    Packing packing{};
    std::uint64_t target_bytes = 0;
    std::optional<std::int64_t> version{};
    std::vector<std::string> notices{};
    Steps steps{};
    bool sorts = false;
    bool is_last = false;  ///< Its outputs are not to be merged again.
};

/// Runs rounds until one commits no group. Files that others add meanwhile
/// are left. It throws if the first plan does, or if a commit fails before any has landed.
[[nodiscard]] Report run_rounds(const std::function<Round(const RoundRequest&)>& plan, const CompactOptions& wanted,
                                const RunOptions& options);

}  // namespace dredge::rewrite

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/rewrite/detail/impl/rounds.hpp>
#endif
