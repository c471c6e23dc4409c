#pragma once

#include <dredge/core/optional_members.hpp>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge {

/// What a wrapper is told of a call that it passes on.
enum class Call { list, stat, read, create, replace, move, remove };

/// The base of a wrapper, `Derived`, round the file system `Fs`. It passes on every member, the optional ones too, so
/// that a wrapper has code only for what it changes.
///
/// `Derived` may declare any member itself, and an `intercept` through which every other call that reaches the store
/// then goes. By using this base it accepts that `list_tree` does not call its `list`, nor `replace_if` its `create`.
template <class Derived, ReadableFileSystem Fs>
class Forwarding {
public:
    using ForwardsFor = Derived;

    template <class Visit>
    void list(std::string_view folder, std::string_view from, Visit&& visit) const {
        self().intercept(Call::list, folder, [&] { inner_.list(folder, from, std::forward<Visit>(visit)); });
    }

    [[nodiscard]] std::optional<FileInfo> stat(std::string_view path) const {
        return result_of(Call::stat, path, [&] { return inner_.stat(path); });
    }

    [[nodiscard]] std::string read(std::string_view path, ByteRange range) const {
        return result_of(Call::read, path, [&] { return inner_.read(path, range); });
    }

    [[nodiscard]] auto create(std::string_view path, WriteMode mode) const
        requires FileSystem<Fs>
    {
        self().intercept(Call::create, path, [] {});
        return inner_.create(path, mode);
    }

    void move(std::string_view root, std::string_view from, std::string_view to) const
        requires FileSystem<Fs>
    {
        self().intercept(Call::move, join_path(root, from), [&] { inner_.move(root, from, to); });
    }

    [[nodiscard]] std::vector<Removal> remove(std::string_view root, std::span<const std::string_view> paths) const
        requires FileSystem<Fs>
    {
        return result_of(Call::remove, root, [&] { return inner_.remove(root, paths); });
    }

    [[nodiscard]] StoreTraits traits() const { return traits_of(inner_); }

    void list_tree(std::string_view folder, const TreeVisitor& visit) const {
        self().intercept(Call::list, folder, [&] { dredge::list_tree(inner_, folder, visit); });
    }

    [[nodiscard]] TaggedFile read_tagged(std::string_view path) const {
        return result_of(Call::read, path, [&] { return dredge::read_tagged(inner_, path); });
    }

    [[nodiscard]] std::string replace_if(std::string_view path, std::string_view content, std::string_view tag) const {
        return result_of(Call::replace, path, [&] { return dredge::replace_if(inner_, path, content, tag); });
    }

    [[nodiscard]] std::string why_not_freed(std::string_view root) const { return dredge::why_not_freed(inner_, root); }

    [[nodiscard]] std::optional<DiskSpace> disk_space(std::string_view folder) const {
        return dredge::disk_space(inner_, folder);
    }

    [[nodiscard]] bool bring_back(std::string_view root, std::string_view path) const {
        return dredge::bring_back(inner_, root, path);
    }

    /// It must run `action` or throw.
    template <class Action>
    void intercept(Call /*call*/, std::string_view /*path*/, Action action) const {
        action();
    }

protected:
    [[nodiscard]] const Fs& inner() const { return inner_; }

private:
    friend Derived;

    explicit Forwarding(Fs inner) : inner_(std::move(inner)) {}

    [[nodiscard]] const Derived& self() const { return static_cast<const Derived&>(*this); }

    template <class Action>
    [[nodiscard]] auto result_of(Call call, std::string_view path, Action action) const {
        decltype(action()) result{};
        self().intercept(call, path, [&] { result = action(); });
        return result;
    }

    Fs inner_;
};

}  // namespace dredge
