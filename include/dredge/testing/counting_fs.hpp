#pragma once

#include <dredge/core/file_system.hpp>
#include <dredge/testing/operation.hpp>

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

namespace dredge::testing {

/// Counts the calls made to a file system, and the bytes that pass. Copies share their counts.
template <FileSystem Fs>
class CountingFs {
    struct Counts {
        std::array<std::atomic<std::uint64_t>, static_cast<std::size_t>(Operation::remove) + 1> calls{};
        std::atomic<std::uint64_t> bytes_read{0};
        std::atomic<std::uint64_t> bytes_written{0};

        void add(Operation operation) { ++calls.at(static_cast<std::size_t>(operation)); }
    };

public:
    class Writer {
    public:
        Writer(const CountingFs& fs, std::string_view path, WriteMode mode)
            : counts_(fs.counts_), inner_(fs.inner_.create(path, mode)) {}

        void write(std::string_view bytes) {
            counts_->add(Operation::write);
            counts_->bytes_written += bytes.size();
            inner_.write(bytes);
        }

        void commit() {
            counts_->add(Operation::commit);
            inner_.commit();
        }

    private:
        std::shared_ptr<Counts> counts_;
        decltype(std::declval<const Fs&>().create("", WriteMode::replace)) inner_;
    };

    explicit CountingFs(Fs inner) : inner_(std::move(inner)) {}

    /// A batch delete counts once, however many files it has.
    [[nodiscard]] std::uint64_t calls(Operation operation) const {
        return counts_->calls.at(static_cast<std::size_t>(operation));
    }
    [[nodiscard]] std::uint64_t bytes_read() const { return counts_->bytes_read; }
    [[nodiscard]] std::uint64_t bytes_written() const { return counts_->bytes_written; }

    template <class Visit>
    void list(std::string_view folder, std::string_view from, Visit&& visit) const {
        counts_->add(Operation::list);
        inner_.list(folder, from, std::forward<Visit>(visit));
    }

    [[nodiscard]] std::optional<FileInfo> stat(std::string_view path) const {
        counts_->add(Operation::stat);
        return inner_.stat(path);
    }

    [[nodiscard]] std::string read(std::string_view path, ByteRange range) const {
        counts_->add(Operation::read);
        std::string bytes = inner_.read(path, range);
        counts_->bytes_read += bytes.size();
        return bytes;
    }

    [[nodiscard]] Writer create(std::string_view path, WriteMode mode) const {
        counts_->add(Operation::create);
        return {*this, path, mode};
    }

    void move(std::string_view root, std::string_view from, std::string_view to) const {
        counts_->add(Operation::move);
        inner_.move(root, from, to);
    }

    [[nodiscard]] std::vector<Removal> remove(std::string_view root, std::span<const std::string_view> paths) const {
        counts_->add(Operation::remove);
        return inner_.remove(root, paths);
    }

private:
    Fs inner_;
    std::shared_ptr<Counts> counts_ = std::make_shared<Counts>();
};

}  // namespace dredge::testing
