#pragma once

#include <dredge/core/executor.hpp>
#include <dredge/core/file_system.hpp>
#include <dredge/core/optional_members.hpp>
#include <dredge/tier/types.hpp>

#include <xxhash.h>

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::tier {

/// A folder that holds one file of every object.
template <FileSystem Fs>
struct Site {
    Fs fs;
    std::string path;
};

/// How a tier spreads an object: any `data` of its `data + parity` files rebuild it.
struct Scheme {
    std::size_t data = 4;
    std::size_t parity = 2;

    bool operator==(const Scheme&) const = default;
};

/// The policy that stores immutable objects.
///
/// It is a cheap handle, usable from any thread. An object is one file at each of `sites()`, under
/// the same relative path; the volume lists and deletes those files itself. `bytes` is always the
/// size of the whole object. Failures are thrown as `Error`. `testing::check_tier_laws` checks a model.
///
/// - `put(path, content)` returns once every file is durable and has been read back.
/// - `read(path, bytes, range)` returns all of a range inside the object, or throws.
/// - `check(path, bytes, repair)` reports damage that `read` works around, and can mend it.
/// - Only damage is thrown as `corrupt` or `not_found`. If a file merely cannot be read, `check` throws
///   another kind and mends nothing, and so does a `read` that the file might have served.
/// - `file_bytes(bytes)` is the size of each file.
/// - `recalls_on_read()` says whether the volume may keep a local copy of what it reads.
template <class T>
concept Tier = std::copy_constructible<T> && requires(const T& tier, std::string_view path, std::uint64_t bytes) {
    requires FileSystem<decltype(tier.sites().front().fs)>;
    { tier.sites().front().path } -> std::convertible_to<std::string>;
    { tier.scheme() } -> std::same_as<Scheme>;
    { tier.recalls_on_read() } -> std::same_as<bool>;
    { tier.file_bytes(bytes) } -> std::same_as<std::uint64_t>;
    tier.put(path, path);
    { tier.read(path, bytes, ByteRange{}) } -> std::same_as<std::string>;
    { tier.check(path, bytes, true) } -> std::same_as<std::vector<Damage>>;
};

namespace detail {

using dredge::detail::in_quotes;

[[noreturn]] inline void reject(std::string message) {
    throw Error(ErrorKind::invalid_argument, "", std::move(message));
}

/// Whether a failed read shows that the file is gone or wrong. Any other failure says nothing about it.
inline bool shows_damage(const Error& error) {
    return error.kind() == ErrorKind::not_found || error.kind() == ErrorKind::corrupt;
}

inline std::uint64_t checksum(std::string_view bytes, std::uint64_t seed = 0) {
    return ::XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

/// Calls `each(position)`: side by side inside a job that may use threads, and otherwise in order.
template <class Sites, class Each>
void for_each_site(const Sites& sites, Each each) {
    Executor::current(1).for_each(Work::waiting, sites.size(), std::ref(each));
}

template <FileSystem Fs>
std::string read_exactly(const Fs& fs, const std::string& path, ByteRange range) {
    std::string bytes = fs.read(path, range);
    if (bytes.size() != range.length) {
        throw Error(ErrorKind::corrupt, path, "the file is shorter than it was written");
    }
    return bytes;
}

[[noreturn]] inline void throw_misread(std::string_view path) {
    throw Error(ErrorKind::io, path, "the file does not read back as it was written; the old copy was kept");
}

template <FileSystem Fs>
void require_content(const Fs& fs, const std::string& path, std::string_view content) {
    const std::uint64_t step = traits_of(fs).best_read_bytes;
    std::uint64_t offset = 0;
    do {
        const std::string_view expected = content.substr(offset, step);
        // One byte more than is expected shows a file that is too long.
        const bool is_last = offset + expected.size() == content.size();
        if (fs.read(path, {.offset = offset, .length = expected.size() + (is_last ? 1 : 0)}) != expected) {
            throw_misread(path);
        }
        offset += expected.size();
    } while (offset < content.size());
}

/// Names are never used twice, so replacing is safe, and lets a client retry a lost reply.
template <FileSystem Fs>
void write_and_verify(const Fs& fs, const std::string& path, std::string_view content) {
    write_file(fs, path, content);
    require_content(fs, path, content);
}

}  // namespace detail
}  // namespace dredge::tier
