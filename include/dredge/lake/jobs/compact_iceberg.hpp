#pragma once

#include <dredge/lake/jobs/any_job.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Iceberg's rewrites. They need the component `lake_rewrite`.
namespace dredge::lake {

/// `iceberg::compact`. The options are those of `rewrite::CompactOptions` and `rewrite::WriteOptions`. `min_files` is 2
/// by default, or 5 in a sweep.
struct CompactIceberg {
    static constexpr std::string_view name = "compact";
    static constexpr RootKind format = RootKind::iceberg;
    static constexpr JobTraits traits{.rewrites = true, .writes_by_workers = true};

    struct Options {
        BOOST_HANA_DEFINE_STRUCT(Options, (std::optional<std::uint64_t>, target_size),
                                 (std::optional<std::int64_t>, min_files), (std::optional<std::string>, where),
                                 (bool, purge), (std::vector<std::string>, sort_by),
                                 (std::vector<std::string>, zorder_by), (std::optional<std::uint64_t>, memory),
                                 (std::optional<std::string>, spill_folder),
                                 (std::optional<std::uint64_t>, max_rewrite), (bool, no_verify),
                                 (bool, conditional_writers), (bool, no_writers), (bool, ignore_totals),
                                 (std::optional<std::vector<std::string>>, only_files));
    };
    Options options{};

    [[nodiscard]] Change plan(const JobContext& context) const;
    [[nodiscard]] Change run(const JobRun& run) const;
};

/// `iceberg::compact_manifests`. The options are those of `iceberg::ManifestOptions`.
struct CompactManifests {
    static constexpr std::string_view name = "compact-manifests";
    static constexpr RootKind format = RootKind::iceberg;
    static constexpr JobTraits traits{.rewrites = true};

    struct Options {
        BOOST_HANA_DEFINE_STRUCT(Options, (std::optional<std::uint64_t>, target_size),
                                 (std::optional<std::int64_t>, min_files), (bool, ignore_totals), (bool, purge));
    };
    Options options{};

    [[nodiscard]] Change plan(const JobContext& context) const;
    [[nodiscard]] Change run(const JobRun& run) const;
};

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/jobs/compact_iceberg.hpp>
#endif
