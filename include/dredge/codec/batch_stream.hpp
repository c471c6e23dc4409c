#pragma once

#include <dredge/codec/detail/arrow_io.hpp>

#include <arrow/record_batch.h>
#include <arrow/table.h>

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace dredge {

/// Arrow record batches of one schema, produced as they are asked for, and read once by one thread.
/// Unlike `arrow::RecordBatchReader` it throws `Error`, so the kind and the file of a failure survive.
class BatchStream {
public:
    /// Gives the next batch, or null at the end.
    using Next = std::function<std::shared_ptr<arrow::RecordBatch>()>;

    /// `name` stands for the stream in errors.
    BatchStream(std::string name, std::shared_ptr<arrow::Schema> schema, Next next)
        : name_(std::move(name)), schema_(std::move(schema)), next_(std::make_shared<Next>(std::move(next))) {}

    BatchStream(const std::string& name, const std::shared_ptr<arrow::RecordBatchReader>& reader)
        : BatchStream(name, reader->schema(),
                      [name, reader] { return detail::unwrap(reader->Next(), name, ErrorKind::io); }) {}

    BatchStream(const std::string& name, std::shared_ptr<arrow::Table> table)
        : BatchStream(name, std::make_shared<arrow::TableBatchReader>(std::move(table))) {}

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }

    /// The next batch, which is never empty, or null at the end. Copies of a stream share its position.
    /// A stream that has thrown goes on throwing, so that it cannot pass for a shorter one.
    [[nodiscard]] std::shared_ptr<arrow::RecordBatch> next() const {
        try {
            while (*next_) {
                auto batch = (*next_)();
                if (!batch) {
                    *next_ = nullptr;
                } else if (batch->num_rows() > 0) {
                    return batch;
                }
            }
            return nullptr;
        } catch (...) {
            *next_ = [failure = std::current_exception()]() -> std::shared_ptr<arrow::RecordBatch> {
                std::rethrow_exception(failure);
            };
            throw;
        }
    }

    /// Reads the rest into memory.
    [[nodiscard]] std::shared_ptr<arrow::Table> to_table() const {
        std::vector<std::shared_ptr<arrow::RecordBatch>> batches;
        while (auto batch = next()) {
            batches.push_back(std::move(batch));
        }
        return detail::unwrap(arrow::Table::FromRecordBatches(schema_, batches), name_);
    }

    /// The rest, for code that wants Arrow's interface, such as its C stream interface.
    [[nodiscard]] std::shared_ptr<arrow::RecordBatchReader> to_reader() const;

private:
    class Reader;

    std::string name_;
    std::shared_ptr<arrow::Schema> schema_;
    std::shared_ptr<Next> next_;
};

class BatchStream::Reader final : public arrow::RecordBatchReader {
public:
    explicit Reader(BatchStream stream) : stream_(std::move(stream)) {}

    [[nodiscard]] std::shared_ptr<arrow::Schema> schema() const override { return stream_.schema(); }

    arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
        try {
            *batch = stream_.next();
            return arrow::Status::OK();
        } catch (const Error& error) {
            return arrow::Status::IOError(error.what());
        } catch (const std::bad_alloc& error) {
            return arrow::Status::OutOfMemory(error.what());
        } catch (const std::exception& error) {
            // Arrow may call this on its own threads, or from C, where an exception ends the process.
            return arrow::Status::UnknownError(error.what());
        } catch (...) {
            return arrow::Status::UnknownError("the stream threw an exception");
        }
    }

private:
    BatchStream stream_;
};

inline std::shared_ptr<arrow::RecordBatchReader> BatchStream::to_reader() const {
    return std::make_shared<Reader>(*this);
}

}  // namespace dredge
