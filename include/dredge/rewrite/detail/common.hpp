#pragma once

#include <dredge/codec/detail/arrow_io.hpp>
#include <dredge/table/sql/value.hpp>

#include <libdeflate.h>
#include <parquet/exception.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::rewrite::detail {

using namespace dredge::detail;
using sql::Int128;
using sql::detail::Unsigned128;

/// Bytes, and what keeps them alive.
struct Bytes {
    std::shared_ptr<const void> owner{};
    std::string_view view{};

    [[nodiscard]] static Bytes of(std::string content) {
        auto kept = std::make_shared<const std::string>(std::move(content));
        const std::string_view all = *kept;
        return {std::move(kept), all};
    }

    [[nodiscard]] Bytes part(std::size_t offset, std::size_t length = std::string_view::npos) const {
        return {owner, view.substr(offset, length)};
    }
};

inline const std::uint8_t* data_of(std::string_view bytes) {
    return reinterpret_cast<const std::uint8_t*>(bytes.data());
}

/// Bytes to be filled in. Arrow's pool would keep some 60 MiB beyond what is in use, which a budget cannot afford.
struct Room {
    Bytes bytes;
    char* start;

    explicit Room(std::size_t size) {
        auto block = std::make_shared_for_overwrite<char[]>(size);
        start = block.get();
        bytes = {std::move(block), {start, size}};
    }

    [[nodiscard]] std::uint8_t* data() const { return reinterpret_cast<std::uint8_t*>(start); }
};

template <class Number>
Number load(const char* from) {
    Number number;
    std::memcpy(&number, from, sizeof number);
    return number;
}

template <class Number>
std::string_view bytes_in(const Number& number) {
    return {reinterpret_cast<const char*>(&number), sizeof number};
}

inline std::uint32_t checksum_of(std::string_view bytes, std::uint32_t so_far = 0) {
    return bytes.empty() ? so_far : libdeflate_crc32(so_far, bytes.data(), bytes.size());
}

/// `blaming` adds the file.
[[noreturn]] inline void throw_damaged(const std::string& cause) { throw Error(ErrorKind::corrupt, "", cause); }

/// Runs `action`, which reads one file, and names that in whatever goes wrong.
template <class Action>
auto blaming(std::string_view path, Action action) {
    try {
        return action();
    } catch (const Error& error) {
        if (!error.path().empty() || error.kind() == ErrorKind::cancelled) {
            throw;
        }
        throw Error(error.kind(), path, error.message());
    } catch (const parquet::ParquetException& error) {
        throw Error(ErrorKind::corrupt, path, error.what());
    }
}

}  // namespace dredge::rewrite::detail
