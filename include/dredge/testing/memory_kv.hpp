#pragma once

#include <dredge/properties/kv.hpp>
#include <dredge/testing/faulty_fs.hpp>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::testing {

/// A `KeyValueStore` in memory, for tests. Each write and compaction is one operation of its script.
class MemoryKv {
    using Entries = std::map<std::string, std::string, std::less<>>;

public:
    class Cursor {
    public:
        explicit Cursor(std::shared_ptr<const Entries> entries) : entries_(std::move(entries)) {}

        void seek(std::string_view from, std::string_view limit) {
            next_ = entries_->lower_bound(from);
            end_ = entries_->lower_bound(std::max(from, limit));
        }

        void next() { ++next_; }
        [[nodiscard]] bool valid() const { return next_ != end_; }
        [[nodiscard]] std::string_view key() const { return next_->first; }
        [[nodiscard]] std::string_view value() const { return next_->second; }

    private:
        std::shared_ptr<const Entries> entries_;
        Entries::const_iterator next_ = entries_->end();
        Entries::const_iterator end_ = entries_->end();
    };

    /// The same entries, as a new process that follows `script` would see them.
    [[nodiscard]] MemoryKv reopened(FaultScript script = {}) const {
        MemoryKv copy = *this;
        copy.script_ = std::move(script);
        return copy;
    }

    void write(const properties::KvBatch& batch, properties::Durability /*durability*/) const {
        script_.run(Operation::commit, "", [&] {
            const std::scoped_lock lock(state_->mutex);
            if (std::exchange(state_->has_cursor, false)) {
                state_->entries = std::make_shared<Entries>(*state_->entries);
            }
            batch.for_each([&](std::string_view key, std::optional<std::string_view> value) {
                if (value) {
                    (*state_->entries)[std::string(key)] = *value;
                } else {
                    state_->entries->erase(std::string(key));
                }
            });
        });
    }

    [[nodiscard]] Cursor cursor() const {
        const std::scoped_lock lock(state_->mutex);
        state_->has_cursor = true;
        return Cursor(state_->entries);
    }

    void compact(const std::stop_token& /*stop*/) const {
        script_.run(Operation::remove, "", [] {});
    }

    [[nodiscard]] std::uint64_t stored_bytes() const {
        const std::scoped_lock lock(state_->mutex);
        std::uint64_t total = 0;
        for (const auto& [key, value] : *state_->entries) {
            total += key.size() + value.size();
        }
        return total;
    }

private:
    struct State {
        std::mutex mutex;
        std::shared_ptr<Entries> entries = std::make_shared<Entries>();
        bool has_cursor = false;  ///< If so, the next write must copy the entries first.
    };

    std::shared_ptr<State> state_ = std::make_shared<State>();
    FaultScript script_;
};

}  // namespace dredge::testing
