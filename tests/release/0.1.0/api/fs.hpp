#pragma once

#include <dredge/fs.hpp>
#include <dredge/fs/location.hpp>

#include "core_models.hpp"

namespace pin {

PIN_FIELDS(Location, FIELD(fs, AnyFs), FIELD(path, std::string));

static_assert(std::copyable<PosixFs> && std::copyable<MemoryFs> && std::copyable<AnyFs>);

inline void posix_fs() {
    file_system_members(PosixFs{});
    PosixFs::list(text, text, [](FileInfo&& /*entry*/) { return true; });
    returns<std::optional<FileInfo>>(PosixFs::stat(text));
    returns<std::string>(PosixFs::read(text, ByteRange{}));
    returns<std::uint64_t>(PosixFs::best_read_bytes());
    returns<PosixFs::Writer>(PosixFs::create(text, WriteMode::replace));
    PosixFs::move(text, text, text);
    returns<std::vector<Removal>>(PosixFs::remove(text, given<std::span<const std::string_view>>()));
}

inline void memory_fs(Time time) {
    returns<MemoryFs>(MemoryFs());
    const MemoryFs memory(clock);
    file_system_members(memory);
    returns<MemoryFs::Writer>(memory.create(text, WriteMode::replace));
    returns<MemoryFs::Writer>(MemoryFs::Writer(memory, text, WriteMode::replace));
    memory.put(text, string, time);
    memory.set_modified(text, time);
    returns<Names>(memory.paths());
    returns<MemoryFs>(memory.clone());
}

inline void any_fs() {
    const AnyFs any(fs);
    file_system_members(any);
    returns<std::uint64_t>(any.best_read_bytes());
    returns<AnyFs::Writer>(any.create(text, WriteMode::replace));
    returns<AnyFs::Writer>(AnyFs::Writer(std::in_place, fs.create(text, WriteMode::replace)));
}

}  // namespace pin
