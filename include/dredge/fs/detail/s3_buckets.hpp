#pragma once

#include <mutex>
#include <set>
#include <string>

namespace dredge::detail {

/// The buckets that have answered a request, and so exist. Any thread may use it.
class SeenBuckets {
public:
    void add(const std::string& bucket) {
        const std::scoped_lock lock(mutex_);
        names_.insert(bucket);
    }

    [[nodiscard]] bool contains(const std::string& bucket) const {
        const std::scoped_lock lock(mutex_);
        return names_.contains(bucket);
    }

private:
    mutable std::mutex mutex_;
    std::set<std::string> names_;
};

}  // namespace dredge::detail
