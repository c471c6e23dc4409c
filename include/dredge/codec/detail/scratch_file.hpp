#pragma once

#include <dredge/codec/detail/arrow_io.hpp>

#include <arrow/io/file.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <system_error>
#include <utility>

namespace dredge::detail {

/// A file on local disk that loses its name as soon as it is made, so it goes when the process does, however that ends.
/// That is why it does not go through a `FileSystem`, which publishes and syncs what it writes.
struct ScratchFile {
    std::string folder;
    std::shared_ptr<arrow::io::FileOutputStream> output;
    std::shared_ptr<arrow::io::ReadableFile> input;

    /// An empty `where` means the system's folder.
    explicit ScratchFile(std::string where) : folder(std::move(where)) {
        std::error_code failure;
        if (folder.empty()) {
            folder = std::filesystem::temp_directory_path(failure);
        }
        std::string name = join_path(folder, "dredge-spill-XXXXXX");
        const int descriptor = failure ? -1 : ::mkostemp(name.data(), O_CLOEXEC);
        if (descriptor < 0) {
            failure = failure ? failure : std::error_code(errno, std::generic_category());
            throw Error(ErrorKind::io, folder, "cannot make a file to spill to: " + failure.message());
        }
        ::unlink(name.c_str());
        output = unwrap(arrow::io::FileOutputStream::Open(descriptor), folder, ErrorKind::io);
        input = unwrap(arrow::io::ReadableFile::Open(::fcntl(descriptor, F_DUPFD_CLOEXEC, 0)), folder, ErrorKind::io);
    }
};

}  // namespace dredge::detail
