#pragma once

#include <dredge/iceberg/catalog.hpp>

#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::iceberg {

template <ReadableFileSystem Fs>
class PathCatalog;

/// Holds any `Catalog`, chosen at run time, with whichever optional members it has.
class AnyCatalog {
public:
    template <class C>
        requires(!std::same_as<C, AnyCatalog>)
    explicit AnyCatalog(const C& catalog) : model_(std::make_shared<Model<C>>(catalog)) {}

    [[nodiscard]] Table load(std::string_view name) const { return model_->load(name); }
    void commit(std::string_view name, const Table& base, const Expiry& expiry) const {
        model_->commit(name, base, expiry);
    }

    /// It is `try_commit` on the catalog.
    [[nodiscard]] CommitResult update(std::string_view name, const Table& base, const Commit& commit) const {
        return model_->update(name, base, commit);
    }

    /// Throws `unsupported` if the catalog cannot list.
    [[nodiscard]] std::vector<std::string> list_tables(std::string_view in_namespace = {}) const {
        return model_->list_tables(in_namespace);
    }

    /// The same, unless the catalog can say more.
    [[nodiscard]] CatalogListing list_contents(std::size_t threads = 0) const { return model_->list_contents(threads); }

    [[nodiscard]] ReachedTable reach(std::string_view name, const Stores& stores) const {
        return model_->reach(name, stores);
    }

    /// Empty if the catalog vends none.
    [[nodiscard]] Properties storage_properties(std::string_view name) const {
        return model_->storage_properties(name);
    }

    [[nodiscard]] bool writes_metadata() const { return model_->writes_metadata(); }

    /// The file system of a `PathCatalog`, which is all there is to one. Nothing for any other catalog.
    [[nodiscard]] std::optional<AnyFs> storage_of_paths() const { return model_->storage_of_paths(); }

private:
    struct Interface {
        virtual ~Interface() = default;
        [[nodiscard]] virtual Table load(std::string_view name) const = 0;
        virtual void commit(std::string_view name, const Table& base, const Expiry& expiry) const = 0;
        [[nodiscard]] virtual CommitResult update(std::string_view name, const Table& base,
                                                  const Commit& commit) const = 0;
        [[nodiscard]] virtual std::vector<std::string> list_tables(std::string_view in_namespace) const = 0;
        [[nodiscard]] virtual CatalogListing list_contents(std::size_t threads) const = 0;
        [[nodiscard]] virtual ReachedTable reach(std::string_view name, const Stores& stores) const = 0;
        [[nodiscard]] virtual Properties storage_properties(std::string_view name) const = 0;
        [[nodiscard]] virtual std::optional<AnyFs> storage_of_paths() const = 0;
        [[nodiscard]] virtual bool writes_metadata() const = 0;
    };

    template <class C>
    class Model final : public Interface {
    public:
        explicit Model(C catalog) : catalog_(std::move(catalog)) {}

        [[nodiscard]] Table load(std::string_view name) const override { return catalog_.load(name); }
        void commit(std::string_view name, const Table& base, const Expiry& expiry) const override {
            catalog_.commit(name, base, expiry);
        }
        [[nodiscard]] CommitResult update(std::string_view name, const Table& base,
                                          const Commit& commit) const override {
            return try_commit(catalog_, name, base, commit);
        }
        [[nodiscard]] std::vector<std::string> list_tables(std::string_view in_namespace) const override {
            if constexpr (requires {
                              { catalog_.list_tables(in_namespace) } -> std::same_as<std::vector<std::string>>;
                          }) {
                return catalog_.list_tables(in_namespace);
            } else {
                throw Error(ErrorKind::unsupported, "", "this catalog cannot list its tables; give it a `list_tables`");
            }
        }
        [[nodiscard]] Properties storage_properties(std::string_view name) const override {
            if constexpr (requires {
                              { catalog_.storage_properties(name) } -> std::same_as<Properties>;
                          }) {
                return catalog_.storage_properties(name);
            } else {
                return {};
            }
        }

        [[nodiscard]] CatalogListing list_contents(std::size_t threads) const override {
            using Own = CatalogListing (C::*)(std::size_t) const;
            if constexpr (requires { requires std::same_as<decltype(&C::list_contents), Own>; }) {
                return catalog_.list_contents(threads);
            } else {
                return {.tables = list_tables({})};
            }
        }

        [[nodiscard]] ReachedTable reach(std::string_view name, const Stores& stores) const override {
            using Own = ReachedTable (C::*)(std::string_view, const Stores&) const;
            if constexpr (requires { requires std::same_as<decltype(&C::reach), Own>; }) {
                return catalog_.reach(name, stores);
            } else {
                Table state = load(name);
                AnyFs fs =
                    stores.storage_of(state.root(), is_local(state.root()) ? Properties{} : storage_properties(name));
                return {std::move(state), std::move(fs)};
            }
        }

        [[nodiscard]] std::optional<AnyFs> storage_of_paths() const override {
            if constexpr (std::same_as<C, PathCatalog<AnyFs>>) {
                return catalog_.fs();
            } else {
                return std::nullopt;
            }
        }

        [[nodiscard]] bool writes_metadata() const override {
            return requires { requires C::writes_metadata; };
        }

    private:
        C catalog_;
    };

    std::shared_ptr<const Interface> model_;
};

}  // namespace dredge::iceberg
