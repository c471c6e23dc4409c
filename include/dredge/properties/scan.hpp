#pragma once

#include <functional>
#include <optional>
#include <utility>
#include <vector>

namespace dredge::properties {

/// Is called now and then during long work, and ends it by throwing. It may be empty.
using Interruption = std::function<void()>;

/// Results, one at a time, from the store as it was when the scan began. Use it on one thread, while the store exists.
template <class Item>
class Scan {
public:
    explicit Scan(std::function<std::optional<Item>()> source) : source_(std::move(source)) {}

    /// Nothing at the end.
    [[nodiscard]] std::optional<Item> next() { return source_(); }

    [[nodiscard]] std::vector<Item> to_vector() && {
        std::vector<Item> items;
        while (std::optional<Item> item = next()) {
            items.push_back(std::move(*item));
        }
        return items;
    }

private:
    std::function<std::optional<Item>()> source_;
};

}  // namespace dredge::properties
