#pragma once

#include <dredge/codec/detail/parquet_reader.hpp>
#include <dredge/codec/detail/writing/parquet_writer.hpp>
#include <dredge/codec/parquet.hpp>
#include <dredge/core/detail/linkage.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

namespace dredge {

DREDGE_INLINE BatchStream read_parquet(const AnyFs& fs, std::string_view path, std::size_t threads) {
    const auto info = fs.stat(path);
    if (!info) {
        throw Error(ErrorKind::not_found, path, "there is no such file");
    }
    return detail::read_parquet_file(std::make_shared<detail::ParquetFile>(fs, path, info->bytes),
                                     {.threads = threads});
}

DREDGE_INLINE std::uint64_t write_parquet(const AnyFs& fs, std::string_view path, const BatchStream& batches,
                                          std::size_t threads) {
    using Output = detail::ArrowOutput<AnyFs::Writer>;
    const auto output = std::make_shared<Output>(fs.create(path, WriteMode::replace));
    const std::uint64_t rows = detail::write_parquet_to(output, output->fault(), path, batches, threads);
    output->commit();
    return rows;
}

}  // namespace dredge
