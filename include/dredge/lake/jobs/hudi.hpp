#pragma once

#include <dredge/lake/jobs/any_job.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace dredge::lake {

/// `hudi::clean`. The options are those of `hudi::CleanOptions` and `hudi::Writers`. With `no_trash`, it deletes for
/// good in a run that uses the trash, and is not refused there.
struct CleanHudi {
    static constexpr std::string_view name = "clean";
    static constexpr RootKind format = RootKind::hudi;
    /// A clean takes a slice whole or not at all.
    [[nodiscard]] static std::string file_group_of(std::string_view path);
    static constexpr JobTraits traits{.heeds_surroundings = true,
                                      .why_no_trash =
                                          "a Hudi clean stays on the timeline, so files that were put back would not "
                                          "be read, or would be deleted again",
                                      .follows_rewrites = true,
                                      .unit_of = &CleanHudi::file_group_of};

    struct Options {
        BOOST_HANA_DEFINE_STRUCT(Options, (std::optional<std::int64_t>, keep_commits),
                                 (std::optional<std::int64_t>, keep_versions), (std::optional<Duration>, keep_for),
                                 (bool, no_writers), (std::optional<std::string>, time_zone),
                                 (std::optional<std::string>, table_url), (std::optional<Duration>, min_retention),
                                 (bool, no_trash));
    };
    Options options{};

    [[nodiscard]] bool skips_trash() const { return options.no_trash; }
    [[nodiscard]] Plan plan(const JobContext& context) const;
    [[nodiscard]] Receipt run(const JobRun& run) const;
};

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/jobs/hudi.hpp>
#endif
