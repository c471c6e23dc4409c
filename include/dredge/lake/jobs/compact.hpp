#pragma once

#include <dredge/lake/jobs/any_job.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The jobs that commit a change of a Delta table's files. They need the component `lake_rewrite`.
namespace dredge::lake {

/// `delta::compact`. The options are those of `delta::CompactOptions`, `CommitOptions` and
/// `rewrite::WriteOptions`. `min_files` is 2 by default, or 5 in a sweep.
struct CompactDelta {
    static constexpr std::string_view name = "compact";
    static constexpr RootKind format = RootKind::delta;
    static constexpr JobTraits traits{.keeps_log = true, .rewrites = true, .writes_by_workers = true};

    struct Options {
        BOOST_HANA_DEFINE_STRUCT(Options, (std::optional<std::uint64_t>, target_size),
                                 (std::optional<std::int64_t>, min_files), (std::optional<std::string>, where),
                                 (bool, purge), (std::vector<std::string>, sort_by),
                                 (std::vector<std::string>, zorder_by), (std::optional<std::uint64_t>, memory),
                                 (std::optional<std::string>, spill_folder),
                                 (std::optional<std::uint64_t>, max_rewrite), (bool, no_verify),
                                 (bool, conditional_writers), (bool, no_writers),
                                 (std::optional<std::vector<std::string>>, only_files));
    };
    Options options{};

    [[nodiscard]] Change plan(const JobContext& context) const;
    [[nodiscard]] Change run(const JobRun& run) const;
};

/// `delta::restore`. With `from`, it is refused unless that is still the latest version.
struct RestoreDelta {
    static constexpr std::string_view name = "restore";
    static constexpr RootKind format = RootKind::delta;
    static constexpr JobTraits traits{.keeps_log = true};

    struct Options {
        BOOST_HANA_DEFINE_STRUCT(Options, (std::optional<std::int64_t>, to), (std::optional<std::int64_t>, from),
                                 (bool, conditional_writers), (bool, no_writers));
    };
    Options options{};

    [[nodiscard]] Change plan(const JobContext& context) const;
    [[nodiscard]] Change run(const JobRun& run) const;
};

/// `delta::touch`.
struct TouchDelta {
    static constexpr std::string_view name = "touch";
    static constexpr RootKind format = RootKind::delta;
    static constexpr JobTraits traits{.keeps_log = true};

    struct Options {
        BOOST_HANA_DEFINE_STRUCT(Options, (bool, conditional_writers), (bool, no_writers));
    };
    Options options{};

    [[nodiscard]] Change plan(const JobContext& context) const;
    [[nodiscard]] Change run(const JobRun& run) const;
};

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/jobs/compact.hpp>
#endif
