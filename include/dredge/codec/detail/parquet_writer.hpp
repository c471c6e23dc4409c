#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/meaning/parquet_types.hpp>
#include <dredge/codec/detail/pipeline.hpp>
#include <dredge/codec/detail/stored_schema.hpp>

#include <arrow/util/thread_pool.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>
#include <parquet/file_writer.h>
#include <parquet/properties.h>

#include <memory>
#include <string_view>

namespace dredge::detail {

inline std::shared_ptr<parquet::WriterProperties> parquet_writer_properties() {
    return parquet::WriterProperties::Builder()
        .compression(parquet::Compression::SNAPPY)
        ->enable_page_checksum()
        // A column with few repeats gives up on its dictionary at this size. Sooner is faster.
        ->dictionary_pagesize_limit(std::int64_t{256} << 10U)
        ->build();
}

inline std::uint64_t write_parquet_to(const std::shared_ptr<arrow::io::OutputStream>& output, const StorageFault& fault,
                                      std::string_view path, const BatchStream& batches, std::size_t threads) {
    // A row group is buffered whole. A small one lets the next reuse its memory instead of faulting in more.
    constexpr std::uint64_t row_group_bytes = std::uint64_t{32} << 20U;
    const auto pool = unwrap(arrow::internal::ThreadPool::Make(static_cast<int>(thread_count(threads))), path, ErrorKind::io);
    parquet::ArrowWriterProperties::Builder columns;
    columns.set_use_threads(thread_count(threads) > 1)->set_executor(pool.get());
    const auto arrow_properties = columns.build();
    const auto properties = parquet_writer_properties();

    // `batches` is read outside it, so that what a policy throws is not blamed on this file.
    const auto guarded = [&](auto action) { return fault.explain(path, action); };
    std::unique_ptr<parquet::arrow::FileWriter> writer;
    guarded([&] {
        std::shared_ptr<parquet::SchemaDescriptor> plain;
        check(parquet::arrow::ToParquetSchema(batches.schema().get(), *properties, *arrow_properties, &plain), path, ErrorKind::unsupported);
        auto file = parquet::ParquetFileWriter::Open(output, NotedNodes(path).root(*batches.schema(), *plain->group_node()), properties);
        check(parquet::arrow::FileWriter::Make(arrow::default_memory_pool(), std::move(file), batches.schema(), arrow_properties, &writer), path, ErrorKind::unsupported);
    });
    StoredSchema stored(batches);
    std::uint64_t rows = 0;
    std::uint64_t buffered = 0;
    while (const auto batch = batches.next()) {
        stored.admit(*batch);
        guarded([&] {
            if (buffered >= row_group_bytes) {
                check(writer->NewBufferedRowGroup(), path, ErrorKind::io);
                buffered = 0;
            }
            check(writer->WriteRecordBatch(*batch), path, ErrorKind::io);
        });
        buffered += bytes_of(*batch);
        rows += static_cast<std::uint64_t>(batch->num_rows());
    }
    guarded([&] {
        check(writer->AddKeyValueMetadata(stored.footer()), path, ErrorKind::io);
        check(writer->Close(), path, ErrorKind::io);
    });
    return rows;
}

}  // namespace dredge::detail
