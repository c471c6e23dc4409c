#pragma once

#include <dredge/iceberg/any_catalog.hpp>
#include <dredge/iceberg/detail/reach/memo.hpp>

#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::iceberg {

/// One state of a table, with the means to read its files and to commit. Every Iceberg job takes one.
/// Jobs on one handle, or on its copies, share what they find out.
class TableHandle {
public:
    /// `state` is what `catalog` gave for `name`.
    TableHandle(AnyFs fs, AnyCatalog catalog, std::string_view name, Table state)
        : fs_(std::move(fs)),
          catalog_(std::move(catalog)),
          name_(name),
          state_(std::make_shared<Table>(std::move(state))) {}

    [[nodiscard]] const AnyFs& fs() const { return fs_; }
    [[nodiscard]] const AnyCatalog& catalog() const { return catalog_; }
    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] const Table& state() const { return *state_; }

    /// The table's state now.
    [[nodiscard]] Table reload() const { return catalog_.load(name_); }

    /// A handle on that.
    [[nodiscard]] TableHandle newest() const { return {fs_, catalog_, name_, reload()}; }

    /// Text that changes with each commit.
    [[nodiscard]] std::string fingerprint() const { return state_->metadata().uuid + " " + state_->metadata_file(); }

    /// The same, reaching its files through `fs`.
    [[nodiscard]] TableHandle through(AnyFs fs) const {
        TableHandle copy = *this;
        copy.fs_ = std::move(fs);
        return copy;
    }

    [[nodiscard]] detail::Memo& memo() const { return *memo_; }

private:
    AnyFs fs_;
    AnyCatalog catalog_;
    std::string name_;
    std::shared_ptr<const Table> state_;
    std::shared_ptr<detail::Memo> memo_ = std::make_shared<detail::Memo>();
};

template <ReadableFileSystem Fs, Catalog C>
[[nodiscard]] TableHandle load_table(const Fs& fs, const C& catalog, std::string_view name) {
    return {AnyFs(fs), AnyCatalog(catalog), name, catalog.load(name)};
}

}  // namespace dredge::iceberg
