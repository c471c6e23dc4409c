#pragma once

#include <dredge/codec/avro/schema.hpp>

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

namespace dredge::trace::detail {

/// A table's manifests and logs share a few schemas, which take longer to parse than a small file to search.
/// Any thread may use it.
class AvroSchemas {
public:
    /// `path` is named in errors.
    [[nodiscard]] std::shared_ptr<const avro::Schema> parse(std::string_view json, std::string_view path) const {
        constexpr std::size_t most_kept = 64;
        const std::scoped_lock lock(mutex_);
        if (const auto found = known_.find(json); found != known_.end()) {
            return found->second;
        }
        if (known_.size() == most_kept) {
            known_.clear();
        }
        return known_.emplace(json, std::make_shared<const avro::Schema>(json, path)).first->second;
    }

private:
    mutable std::mutex mutex_;
    mutable std::map<std::string, std::shared_ptr<const avro::Schema>, std::less<>> known_;
};

}  // namespace dredge::trace::detail
