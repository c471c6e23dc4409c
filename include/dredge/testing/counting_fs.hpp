#pragma once

#include <dredge/fs/forwarding.hpp>
#include <dredge/testing/operation.hpp>

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

namespace dredge::testing {

/// Counts the calls made to a file system, and the bytes that pass. Copies share their counts.
template <FileSystem Fs>
class CountingFs : public Forwarding<CountingFs<Fs>, Fs> {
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
            : counts_(fs.counts_), inner_(fs.inner().create(path, mode)) {}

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

    explicit CountingFs(Fs inner) : CountingFs::Forwarding(std::move(inner)) {}

    /// A batch delete counts once, however many files it has.
    [[nodiscard]] std::uint64_t calls(Operation operation) const {
        return counts_->calls.at(static_cast<std::size_t>(operation));
    }
    [[nodiscard]] std::uint64_t bytes_read() const { return counts_->bytes_read; }
    [[nodiscard]] std::uint64_t bytes_written() const { return counts_->bytes_written; }

    template <class Action>
    void intercept(Call call, std::string_view /*path*/, Action action) const {
        counts_->add(operation_of(call));
        action();
    }

    [[nodiscard]] std::string read(std::string_view path, ByteRange range) const {
        std::string bytes = CountingFs::Forwarding::read(path, range);
        counts_->bytes_read += bytes.size();
        return bytes;
    }

    [[nodiscard]] Writer create(std::string_view path, WriteMode mode) const {
        counts_->add(Operation::create);
        return {*this, path, mode};
    }

private:
    std::shared_ptr<Counts> counts_ = std::make_shared<Counts>();
};

}  // namespace dredge::testing
