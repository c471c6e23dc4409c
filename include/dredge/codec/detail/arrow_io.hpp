#pragma once

#include <dredge/core/file_system.hpp>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/result.h>
#include <parquet/exception.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <exception>
#include <memory>
#include <mutex>
#include <string>
#include <system_error>
#include <utility>

// Lets Arrow read and write through a FileSystem, and turns its statuses into Error.
namespace dredge::detail {

inline ErrorKind kind_of(const arrow::Status& status, ErrorKind otherwise) {
    if (status.IsOutOfMemory() || status.IsCapacityError()) {
        return ErrorKind::limit_exceeded;
    }
    return status.IsNotImplemented() ? ErrorKind::unsupported : otherwise;
}

/// `kind` is for a failure other than a limit or a missing feature, which say nothing against the file.
inline void check(const arrow::Status& status, std::string_view path, ErrorKind kind = ErrorKind::corrupt) {
    if (!status.ok()) {
        throw Error(kind_of(status, kind), path, status.message());
    }
}

template <class T>
T unwrap(arrow::Result<T> result, std::string_view path, ErrorKind kind = ErrorKind::corrupt) {
    check(result.status(), path, kind);
    return std::move(result).MoveValueUnsafe();
}

/// Arrow reports a storage failure and a damaged file alike. This keeps the storage's own error, so
/// that a passing network fault is never taken for corruption.
class StorageFault {
public:
    template <class Action>
    arrow::Status capture(Action action) {
        try {
            action();
            return arrow::Status::OK();
        } catch (const std::exception& error) {
            const std::scoped_lock lock(mutex_);
            failure_ = std::current_exception();
            return arrow::Status::IOError(error.what());
        }
    }

    /// Runs `action`, which calls Arrow. A failure comes out as the storage's error if there was one.
    template <class Action>
    auto explain(std::string_view path, Action action) const {
        try {
            return action();
        } catch (const Error&) {
            rethrow(path);
            throw;
        } catch (const std::bad_alloc&) {
            throw;
        } catch (const parquet::ParquetStatusException& error) {
            rethrow(path);
            // Parquet throws this in place of std::bad_alloc.
            throw Error(error.status().IsOutOfMemory() ? ErrorKind::limit_exceeded : ErrorKind::corrupt, path,
                        error.what());
        } catch (const std::system_error& error) {
            rethrow(path);
            throw Error(ErrorKind::io, path, error.what());
        } catch (const std::exception& error) {
            rethrow(path);
            throw Error(ErrorKind::corrupt, path, error.what());
        }
    }

private:
    void rethrow(std::string_view path) const {
        const std::scoped_lock lock(mutex_);
        try {
            if (failure_) {
                std::rethrow_exception(failure_);
            }
        } catch (const Error&) {
            throw;
        } catch (const std::bad_alloc&) {
            throw;
        } catch (const std::exception& error) {
            throw Error(ErrorKind::io, path, error.what());
        }
    }

    mutable std::mutex mutex_;
    std::exception_ptr failure_;
};

template <ReadableFileSystem Fs>
class ArrowInput final : public arrow::io::RandomAccessFile {
public:
    ArrowInput(Fs fs, std::string_view path, std::uint64_t bytes, std::shared_ptr<StorageFault> fault)
        : fs_(std::move(fs)), path_(path), bytes_(static_cast<std::int64_t>(bytes)), fault_(std::move(fault)) {}

    using RandomAccessFile::ReadAt;

    arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(std::int64_t offset, std::int64_t length) override {
        if (offset < 0 || length < 0) {
            return arrow::Status::Invalid("the file points at a negative offset or length");
        }
        if (length > small_read_bytes || offset > bytes_ - length) {
            return fetch(offset, length);
        }
        const std::scoped_lock lock(mutex_);
        auto window = std::ranges::find_if(windows_, [&](const Window& each) {
            return each.bytes && each.offset <= offset && offset + length <= each.offset + each.bytes->size();
        });
        if (window == windows_.end()) {
            ARROW_ASSIGN_OR_RAISE(auto bytes, fetch(offset, window_bytes));
            window = windows_.begin() + (windows_fetched_++ % windows_.size());
            *window = {offset, std::move(bytes)};
        }
        return arrow::SliceBufferSafe(window->bytes, offset - window->offset, length);
    }

    arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t length) override {
        ARROW_ASSIGN_OR_RAISE(auto buffer, ReadAt(position_, length));
        position_ += buffer->size();
        return buffer;
    }

    arrow::Result<std::int64_t> Read(std::int64_t length, void* out) override {
        ARROW_ASSIGN_OR_RAISE(const auto buffer, Read(length));
        std::memcpy(out, buffer->data(), static_cast<std::size_t>(buffer->size()));
        return buffer->size();
    }

    arrow::Status Seek(std::int64_t position) override {
        position_ = position;
        return arrow::Status::OK();
    }

    arrow::Result<std::int64_t> GetSize() override { return bytes_; }
    [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return position_; }
    arrow::Status Close() override { return arrow::Status::OK(); }
    [[nodiscard]] bool closed() const override { return false; }

private:
    // Small columns lie side by side. Reading ahead fetches dozens of them in one request.
    static constexpr std::int64_t small_read_bytes = 64 << 10;
    static constexpr std::int64_t window_bytes = 256 << 10;

    struct Window {
        std::int64_t offset = 0;
        std::shared_ptr<arrow::Buffer> bytes;
    };

    arrow::Result<std::shared_ptr<arrow::Buffer>> fetch(std::int64_t offset, std::int64_t length) {
        const ByteRange range{static_cast<std::uint64_t>(offset), static_cast<std::uint64_t>(length)};
        std::string bytes;
        ARROW_RETURN_NOT_OK(fault_->capture([&] { bytes = fs_.read(path_, range); }));
        return arrow::Buffer::FromString(std::move(bytes));
    }

    std::mutex mutex_;
    std::array<Window, 8> windows_;
    std::size_t windows_fetched_ = 0;
    Fs fs_;
    std::string path_;
    std::int64_t bytes_;
    std::int64_t position_ = 0;
    std::shared_ptr<StorageFault> fault_;
};

/// Closing it publishes nothing, because Arrow also closes a stream while unwinding.
template <FileWriter Writer>
class ArrowOutput final : public arrow::io::OutputStream {
public:
    explicit ArrowOutput(Writer writer) : writer_(std::move(writer)) {}

    using OutputStream::Write;

    arrow::Status Write(const void* data, std::int64_t length) override {
        position_ += length;
        return fault_.capture(
            [&] { writer_.write({static_cast<const char*>(data), static_cast<std::size_t>(length)}); });
    }

    [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return position_; }
    arrow::Status Close() override { return arrow::Status::OK(); }
    [[nodiscard]] bool closed() const override { return false; }

    [[nodiscard]] const StorageFault& fault() const { return fault_; }
    void commit() { writer_.commit(); }

private:
    Writer writer_;
    StorageFault fault_;
    std::int64_t position_ = 0;
};

}  // namespace dredge::detail
