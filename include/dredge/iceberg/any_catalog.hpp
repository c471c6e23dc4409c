#pragma once

#include <dredge/iceberg/catalog.hpp>

#include <concepts>
#include <functional>
#include <string_view>

namespace dredge::iceberg {

/// Holds any `Catalog`, chosen at run time.
class AnyCatalog {
public:
    template <class C>
        requires(!std::same_as<C, AnyCatalog>)
    explicit AnyCatalog(const C& catalog)
        : load_([catalog](std::string_view name) { return catalog.load(name); }),
          commit_([catalog](std::string_view name, const Table& base, const Expiry& expiry) {
              catalog.commit(name, base, expiry);
          }) {}

    [[nodiscard]] Table load(std::string_view name) const { return load_(name); }
    void commit(std::string_view name, const Table& base, const Expiry& expiry) const { commit_(name, base, expiry); }

private:
    std::function<Table(std::string_view)> load_;
    std::function<void(std::string_view, const Table&, const Expiry&)> commit_;
};

}  // namespace dredge::iceberg
