#pragma once

#include <dredge/iceberg/detail/metadata/discovery.hpp>
#include <dredge/iceberg/detail/metadata/metadata_json.hpp>

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <utility>

namespace dredge::iceberg::detail {

struct NamedMetadata {
    std::string name;
    Metadata metadata;
};

/// Chooses among the metadata files of a folder by what they say, since writers name them in many ways. A file that
/// another's log names is never read, so the usual folder costs one request.
class NewestMetadata {
public:
    NewestMetadata(const AnyFs& fs, std::string folder, const MetadataNames& names)
        : fs_(&fs), folder_(std::move(folder)), names_(&names) {}

    /// The candidates must read. For a guess, any other file that reads may beat them.
    [[nodiscard]] NamedMetadata choose(const Candidates& candidates) && {
        std::ranges::for_each(candidates.names, [&](const std::string& name) { consider(name); });
        for (const std::string& name : candidates.rivals) {
            try {
                if (!is_explained(name)) {
                    consider(name);
                }
            } catch (const Error& error) {
                if (error.kind() != ErrorKind::corrupt && error.kind() != ErrorKind::not_found) {
                    throw;
                }
            }
        }
        return std::move(best_.value());
    }

private:
    /// A log is cut short, so it also stands for lower numbers that were written before the file that has it.
    [[nodiscard]] bool is_explained(const std::string& name) const {
        const auto serial = catalog_serial(name);
        const auto& log = best_->metadata.previous_files;
        const bool is_below_log = serial && !log.empty() && serial < catalog_serial(base_name(log.front()));
        return superseded_.contains(name) ||
               (is_below_log && names_->modified.at(name) < names_->modified.at(best_->name));
    }

    void consider(const std::string& name) {
        Metadata metadata = read_metadata(*fs_, join_path(folder_, name));
        for (const std::string& earlier : metadata.previous_files) {
            superseded_.emplace(base_name(earlier));
        }
        const bool is_better = !best_ || superseded_.contains(best_->name) ||
                               (!superseded_.contains(name) && rank_of(metadata) > rank_of(best_->metadata));
        if (is_better) {
            best_ = {name, std::move(metadata)};
        }
    }

    static std::pair<Time, std::int64_t> rank_of(const Metadata& metadata) {
        return {metadata.last_updated, metadata.last_sequence_number};
    }

    const AnyFs* fs_;
    std::string folder_;
    const MetadataNames* names_;
    std::set<std::string, std::less<>> superseded_;
    std::optional<NamedMetadata> best_;
};

}  // namespace dredge::iceberg::detail
