#pragma once

#include <dredge/core/optional_members.hpp>

#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge {

/// Holds any `FileSystem`, chosen at run time, for the price of one indirect call per operation.
/// If it holds one that can only be read, each change throws `unsupported`.
class AnyFs {
public:
    class Writer {
    public:
        template <class W>
        Writer(std::in_place_t /*tag*/, W writer) {
            const auto shared = std::make_shared<W>(std::move(writer));
            write_ = [shared](std::string_view bytes) { shared->write(bytes); };
            commit_ = [shared] { shared->commit(); };
        }

        void write(std::string_view bytes) { write_(bytes); }
        void commit() { commit_(); }

    private:
        std::function<void(std::string_view)> write_;
        std::function<void()> commit_;
    };

    template <class Fs>
        requires(!std::same_as<Fs, AnyFs>)
    explicit AnyFs(Fs fs) : model_(std::make_shared<Model<Fs>>(std::move(fs))) {
        static_assert(ReadableFileSystem<Fs>);
    }

    template <class Visit>
    void list(std::string_view folder, std::string_view from, Visit&& visit) const {
        model_->list(folder, from, std::ref(visit));
    }

    [[nodiscard]] std::optional<FileInfo> stat(std::string_view path) const { return model_->stat(path); }

    [[nodiscard]] std::string read(std::string_view path, ByteRange range) const { return model_->read(path, range); }

    [[nodiscard]] Writer create(std::string_view path, WriteMode mode) const { return model_->create(path, mode); }

    void move(std::string_view root, std::string_view from, std::string_view to) const { model_->move(root, from, to); }

    [[nodiscard]] std::vector<Removal> remove(std::string_view root, std::span<const std::string_view> paths) const {
        return model_->remove(root, paths);
    }

    [[nodiscard]] StoreTraits traits() const { return model_->traits(); }
    [[nodiscard]] std::uint64_t best_read_bytes() const { return traits().best_read_bytes; }

    void list_tree(std::string_view folder, const TreeVisitor& visit) const { model_->list_tree(folder, visit); }

    [[nodiscard]] TaggedFile read_tagged(std::string_view path) const { return model_->read_tagged(path); }

    [[nodiscard]] std::string replace_if(std::string_view path, std::string_view content, std::string_view tag) const {
        return model_->replace_if(path, content, tag);
    }

    [[nodiscard]] std::string why_not_freed(std::string_view root) const { return model_->why_not_freed(root); }

    [[nodiscard]] std::optional<DiskSpace> disk_space(std::string_view folder) const {
        return model_->disk_space(folder);
    }

    [[nodiscard]] bool bring_back(std::string_view root, std::string_view path) const {
        return model_->bring_back(root, path);
    }

private:
    using Visitor = std::function<bool(FileInfo&&)>;

    struct Interface {
        virtual ~Interface() = default;
        virtual void list(std::string_view folder, std::string_view from, const Visitor& visit) const = 0;
        [[nodiscard]] virtual std::optional<FileInfo> stat(std::string_view path) const = 0;
        [[nodiscard]] virtual std::string read(std::string_view path, ByteRange range) const = 0;

        [[nodiscard]] virtual Writer create(std::string_view path, WriteMode mode) const = 0;
        virtual void move(std::string_view root, std::string_view from, std::string_view to) const = 0;
        [[nodiscard]] virtual std::vector<Removal> remove(std::string_view root,
                                                          std::span<const std::string_view> paths) const = 0;
        [[nodiscard]] virtual StoreTraits traits() const = 0;
        virtual void list_tree(std::string_view folder, const TreeVisitor& visit) const = 0;
        [[nodiscard]] virtual TaggedFile read_tagged(std::string_view path) const = 0;
        [[nodiscard]] virtual std::string replace_if(std::string_view path, std::string_view content,
                                                     std::string_view tag) const = 0;
        [[nodiscard]] virtual std::string why_not_freed(std::string_view root) const = 0;
        [[nodiscard]] virtual std::optional<DiskSpace> disk_space(std::string_view folder) const = 0;
        [[nodiscard]] virtual bool bring_back(std::string_view root, std::string_view path) const = 0;
    };

    template <class Fs>
    class Model final : public Interface {
    public:
        explicit Model(Fs fs) : fs_(std::move(fs)) {}

        void list(std::string_view folder, std::string_view from, const Visitor& visit) const override {
            fs_.list(folder, from, visit);
        }
        [[nodiscard]] std::optional<FileInfo> stat(std::string_view path) const override { return fs_.stat(path); }
        [[nodiscard]] std::string read(std::string_view path, ByteRange range) const override {
            return fs_.read(path, range);
        }
        [[nodiscard]] Writer create(std::string_view path, WriteMode mode) const override {
            if constexpr (requires { fs_.create(path, mode); }) {
                return {std::in_place, fs_.create(path, mode)};
            } else {
                refuse_change(path);
            }
        }
        void move(std::string_view root, std::string_view from, std::string_view to) const override {
            if constexpr (requires { fs_.move(root, from, to); }) {
                fs_.move(root, from, to);
            } else {
                refuse_change(root);
            }
        }
        [[nodiscard]] std::vector<Removal> remove(std::string_view root,
                                                  std::span<const std::string_view> paths) const override {
            if constexpr (requires { fs_.remove(root, paths); }) {
                return fs_.remove(root, paths);
            } else {
                refuse_change(root);
            }
        }
        [[nodiscard]] StoreTraits traits() const override { return traits_of(fs_); }
        void list_tree(std::string_view folder, const TreeVisitor& visit) const override {
            dredge::list_tree(fs_, folder, visit);
        }
        [[nodiscard]] TaggedFile read_tagged(std::string_view path) const override {
            return dredge::read_tagged(fs_, path);
        }
        [[nodiscard]] std::string replace_if(std::string_view path, std::string_view content,
                                             std::string_view tag) const override {
            return dredge::replace_if(fs_, path, content, tag);
        }
        [[nodiscard]] std::string why_not_freed(std::string_view root) const override {
            return dredge::why_not_freed(fs_, root);
        }
        [[nodiscard]] std::optional<DiskSpace> disk_space(std::string_view folder) const override {
            return dredge::disk_space(fs_, folder);
        }
        [[nodiscard]] bool bring_back(std::string_view root, std::string_view path) const override {
            return dredge::bring_back(fs_, root, path);
        }

    private:
        Fs fs_;
    };

    [[noreturn]] static void refuse_change(std::string_view path) {
        throw Error(ErrorKind::unsupported, path, "this file system can only be read");
    }

    std::shared_ptr<const Interface> model_;
};

}  // namespace dredge
