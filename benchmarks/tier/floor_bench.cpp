// The least that each job of a volume could do, for benchmarks/peers/compare_tier.py, which says where.
// It has no index and no checksums, and syncs once, at the end.
#include <dredge/core/detail/parallel.hpp>
#include <dredge/fs/open.hpp>
#include <dredge/tier/types.hpp>

#include <benchmark/benchmark.h>
#include <fcntl.h>
#include <isa-l/erasure_code.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

namespace dredge::tier::bench {
namespace {

using dredge::detail::Descriptor;

/// Of each shard at a time, so that the pieces stay in the processor's cache.
constexpr std::size_t piece_bytes = 256 << 10;

std::string setting(const char* name) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any.
    if (value == nullptr) {
        throw std::runtime_error(std::string("run this through compare_tier.py, which sets ") + name);
    }
    return value;
}

void require(bool holds) {
    if (!holds) {
        throw std::system_error(errno, std::generic_category());
    }
}

Descriptor open_file(const std::string& path, int flags) {
    Descriptor file = dredge::detail::open_at(AT_FDCWD, path, flags);
    require(file.is_open());
    return file;
}

/// Objects of the default size, each one file in every one of the folders "0", "1" and so on.
class Floor {
public:
    Floor()
        : folder_(setting("DREDGE_FLOOR_FOLDER")),
          data_(setting("DREDGE_FLOOR_KIND") == "warm" ? 4 : 1),
          shards_(data_ == 1 ? 1 : 6),
          shard_bytes_(default_object_bytes / data_),
          count_(std::stoull(setting("DREDGE_FLOOR_BYTES")) / default_object_bytes),
          tables_(32 * data_ * shards_) {
        std::vector<unsigned char> code(shards_ * data_);
        ::gf_gen_cauchy1_matrix(code.data(), static_cast<int>(shards_), static_cast<int>(data_));
        if (shards_ > data_) {
            ::ec_init_tables(static_cast<int>(data_), static_cast<int>(shards_ - data_), &code[data_ * data_],
                             tables_.data());
        }
        for (std::size_t shard = 0; shard < shards_; ++shard) {
            std::filesystem::create_directories(join_path(folder_, std::to_string(shard)));
        }
    }

    void offload() const {
        const std::string source = setting("DREDGE_FLOOR_SEGMENTS");
        const std::vector<FileInfo> segments = list_folder(PosixFs{}, source);
        each_object([&](std::size_t object) {
            const Descriptor segment = open_file(join_path(source, segments.at(object).name), O_RDONLY);
            write_object("old", object, [&](std::size_t shard, std::size_t at, unsigned char* piece) {
                read_piece(segment, (shard * shard_bytes_) + at, piece);
            });
        });
    }

    void recall() const {
        each_object([&](std::size_t object) {
            const Descriptor segment = open_file(path_of(0, "recalled", object), O_WRONLY | O_CREAT);
            std::vector<unsigned char> piece(piece_bytes);
            for (const Descriptor& shard : open_object("old", object, O_RDONLY, data_)) {
                for (std::size_t at = 0; at < shard_bytes_; at += piece_bytes) {
                    read_piece(shard, at, piece.data());
                    write_piece(segment, piece.data());
                }
                start_writeback(segment);
            }
        });
    }

    /// It reads only as many of the old bytes as it keeps, and those in whole objects.
    void compact() const {
        each_object([&](std::size_t object) {
            const std::vector<Descriptor> old = open_object("old", object, O_RDONLY, data_);
            write_object("new", object, [&](std::size_t shard, std::size_t at, unsigned char* piece) {
                read_piece(old[shard], at, piece);
            });
            std::vector<unsigned char> piece(piece_bytes);
            for (const Descriptor& shard : open_object("new", object, O_RDONLY, shards_)) {
                for (std::size_t at = 0; at < shard_bytes_; at += piece_bytes) {
                    read_piece(shard, at, piece.data());
                }
            }
        });
        const std::size_t old_objects = std::stoull(setting("DREDGE_FLOOR_OLD_BYTES")) / default_object_bytes;
        dredge::detail::parallel_for(old_objects * shards_, threads(), [&](std::size_t file) {
            require(::unlink(path_of(file % shards_, "old", file / shards_).c_str()) == 0);
        });
    }

private:
    static std::size_t threads() { return 2 * dredge::detail::thread_count(0); }

    static void read_piece(const Descriptor& file, std::size_t at, unsigned char* piece) {
        require(::pread(file.get(), piece, piece_bytes, static_cast<off_t>(at)) >= 0);
    }

    static void write_piece(const Descriptor& file, const unsigned char* piece) {
        require(::write(file.get(), piece, piece_bytes) == static_cast<ssize_t>(piece_bytes));
    }

    static void start_writeback(const Descriptor& file) { ::sync_file_range(file.get(), 0, 0, SYNC_FILE_RANGE_WRITE); }

    [[nodiscard]] std::string path_of(std::size_t shard, const std::string& age, std::size_t object) const {
        return folder_ + "/" + std::to_string(shard) + "/" + age + std::to_string(object);
    }

    [[nodiscard]] std::vector<Descriptor> open_object(const std::string& age, std::size_t object, int flags,
                                                      std::size_t shards) const {
        std::vector<Descriptor> files;
        files.reserve(shards);
        for (std::size_t shard = 0; shard < shards; ++shard) {
            files.push_back(open_file(path_of(shard, age, object), flags));
        }
        return files;
    }

    template <class Each>
    void each_object(Each each) const {
        dredge::detail::parallel_for(count_, threads(), each);
        require(::syncfs(open_file(folder_, O_RDONLY).get()) == 0);
    }

    template <class Fill>
    void write_object(const std::string& age, std::size_t object, Fill fill) const {
        thread_local std::vector<unsigned char> memory;
        memory.resize(shards_ * piece_bytes);
        std::vector<unsigned char*> pieces(shards_);
        for (std::size_t shard = 0; shard < shards_; ++shard) {
            pieces[shard] = &memory[shard * piece_bytes];
        }
        const std::vector<Descriptor> files = open_object(age, object, O_WRONLY | O_CREAT, shards_);
        for (std::size_t at = 0; at < shard_bytes_; at += piece_bytes) {
            for (std::size_t shard = 0; shard < data_; ++shard) {
                fill(shard, at, pieces[shard]);
            }
            if (shards_ > data_) {
                ::ec_encode_data(piece_bytes, static_cast<int>(data_), static_cast<int>(shards_ - data_),
                                 tables_.data(), pieces.data(), &pieces[data_]);
            }
            for (std::size_t shard = 0; shard < shards_; ++shard) {
                write_piece(files[shard], pieces[shard]);
            }
        }
        std::ranges::for_each(files, start_writeback);
    }

    std::string folder_;
    std::size_t data_;
    std::size_t shards_;
    std::size_t shard_bytes_;
    std::size_t count_;
    mutable std::vector<unsigned char> tables_;  // ISA-L only reads them, but does not say so.
};

void upload() {
    constexpr std::size_t uploads_at_once = 16;
    const std::string source = setting("DREDGE_FLOOR_SEGMENTS");
    const std::vector<FileInfo> segments = list_folder(PosixFs{}, source);
    const Location target = open_location(setting("DREDGE_FLOOR_FOLDER"));
    dredge::detail::parallel_for(segments.size(), uploads_at_once, [&](std::size_t i) {
        const std::string& name = segments[i].name;
        write_file(target.fs, join_path(target.path, name), read_file(PosixFs{}, join_path(source, name)));
    });
}

void floor_of(benchmark::State& state, void (*job)()) {
    for ([[maybe_unused]] const auto iteration : state) {
        try {
            job();
        } catch (const std::exception& error) {
            state.SkipWithError(error.what());
        }
    }
}

BENCHMARK_CAPTURE(floor_of, offload, [] { Floor().offload(); })->Iterations(1)->UseRealTime();
BENCHMARK_CAPTURE(floor_of, recall, [] { Floor().recall(); })->Iterations(1)->UseRealTime();
BENCHMARK_CAPTURE(floor_of, compaction, [] { Floor().compact(); })->Iterations(1)->UseRealTime();
BENCHMARK_CAPTURE(floor_of, upload, upload)->Iterations(1)->UseRealTime();

}  // namespace
}  // namespace dredge::tier::bench
