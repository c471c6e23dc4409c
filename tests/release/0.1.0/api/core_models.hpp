#pragma once

#include <dredge/core.hpp>

#include "release/pin.hpp"

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <utility>
#include <vector>

namespace pin {

using namespace dredge;

using Names = std::vector<std::string>;
using TextMap = std::map<std::string, std::string, std::less<>>;
using Progress = std::function<void(std::size_t, std::size_t)>;

// A user's models. Never add a member to one: each has only what the release asks for, so it can
// be neither assigned nor made without arguments.

struct OwnWriter {
    OwnWriter(OwnWriter&&) noexcept;

    void write(std::string_view content);
    void commit();
};

struct OwnFs {
    OwnFs(const OwnFs&);
    OwnFs(OwnFs&&) noexcept;
    OwnFs& operator=(const OwnFs&) = delete;

    void list(std::string_view folder, std::string_view from, const std::function<bool(FileInfo&&)>& visit) const;
    std::optional<FileInfo> stat(std::string_view path) const;
    std::string read(std::string_view path, ByteRange range) const;
    OwnWriter create(std::string_view path, WriteMode mode) const;
    void move(std::string_view root, std::string_view from, std::string_view to) const;
    std::vector<Removal> remove(std::string_view root, std::span<const std::string_view> paths) const;
};

/// Its time is not a `Time`, but converts to one.
struct OwnClock {
    OwnClock(const OwnClock&);
    OwnClock(OwnClock&&) noexcept;
    OwnClock& operator=(const OwnClock&) = delete;

    std::chrono::sys_seconds now() const;
};

static_assert(FileWriter<OwnWriter>);
static_assert(FileSystem<OwnFs>);
static_assert(Clock<OwnClock>);

extern const OwnFs fs;
extern const OwnClock clock;

/// What a program may call on any of the library's file systems.
template <FileSystem Fs>
void file_system_members(const Fs& model) {
    model.list(text, text, [](FileInfo&& /*entry*/) { return true; });
    returns<std::optional<FileInfo>>(model.stat(text));
    returns<std::string>(model.read(text, ByteRange{}));
    auto writer = model.create(text, WriteMode::replace);
    writer.write(text);
    writer.commit();
    model.move(text, text, text);
    returns<std::vector<Removal>>(model.remove(text, given<std::span<const std::string_view>>()));
}

}  // namespace pin
