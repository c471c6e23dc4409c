#pragma once

#include <dredge/lake/jobs/any_job.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::lake {

/// `hudi::compact`. The options are those of `hudi::CompactOptions` and `hudi::Writers`. It needs the component
/// `lake_rewrite`.
struct CompactHudi {
    static constexpr std::string_view name = "compact";
    static constexpr RootKind format = RootKind::hudi;
    static constexpr JobTraits traits{.when_refused = "It is not compacted", .rewrites = true};

    struct Options {
        BOOST_HANA_DEFINE_STRUCT(Options, (bool, no_writers), (bool, writers_only_schedule),
                                 (bool, drop_metadata_table), (std::optional<std::string>, read_by),
                                 (std::optional<std::string>, time_zone), (std::optional<std::uint64_t>, memory),
                                 (std::optional<std::string>, spill_folder),
                                 (std::optional<std::uint64_t>, max_rewrite), (bool, no_verify),
                                 (std::optional<std::vector<std::string>>, only_groups));
    };
    Options options{};

    [[nodiscard]] Change plan(const JobContext& context) const;
    [[nodiscard]] Change run(const JobRun& run) const;
};

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/jobs/compact_hudi.hpp>
#endif
