#pragma once

#include <dredge/core/roots.hpp>
#include <dredge/fs/posix.hpp>
#include <dredge/properties/detail/layout.hpp>
#include <dredge/properties/detail/rocks_folder.hpp>
#include <dredge/properties/detail/rocks_load.hpp>
#include <dredge/properties/kv.hpp>
#include <dredge/properties/rocks_options.hpp>

#include <rocksdb/cache.h>
#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/table.h>
#include <rocksdb/write_batch.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

namespace dredge::properties {

/// The `KeyValueStore` on RocksDB, in a local folder that one process has open at a time.
class RocksKv {
public:
    class Cursor {
    public:
        explicit Cursor(const RocksKv& kv) : db_(kv.db_) {
            rocksdb::ReadOptions options;
            options.iterate_upper_bound = &limit_slice_;
            iterator_.reset(db_->NewIterator(options));
        }
        // The iterator points at `limit_slice_`.
        Cursor(const Cursor&) = delete;
        Cursor& operator=(const Cursor&) = delete;
        ~Cursor() = default;

        void seek(std::string_view from, std::string_view limit) {
            limit_ = limit;
            limit_slice_ = limit_;
            iterator_->Seek(from);
            check();
        }

        void next() {
            iterator_->Next();
            check();
        }

        [[nodiscard]] bool valid() const { return valid_; }
        [[nodiscard]] std::string_view key() const { return key_; }
        [[nodiscard]] std::string_view value() const { return iterator_->value().ToStringView(); }

    private:
        void check() {
            valid_ = iterator_->Valid();
            if (valid_) {
                key_ = iterator_->key().ToStringView();
            } else {
                detail::check_status(iterator_->status(), db_->GetName());
            }
        }

        std::shared_ptr<rocksdb::DB> db_;
        std::string limit_;
        rocksdb::Slice limit_slice_;
        std::unique_ptr<rocksdb::Iterator> iterator_;
        std::string_view key_;
        bool valid_ = false;
    };

    /// Throws `conflict` if the store is open elsewhere, and `refused` if the folder holds other files.
    explicit RocksKv(const std::string& folder, const RocksOptions& options = {}) {
        detail::claim_folder(folder, options.create);
        const std::string data = join_path(folder, "data");
        dredge::detail::make_folders(data);
        db_ = open<rocksdb::DB>(detail::rocksdb_options(options, detail::is_new_database(data)), data);
        detail::RocksLoad::remove_unfinished(data);
    }

    void write(const KvBatch& batch, Durability durability) const {
        constexpr std::size_t framing_bytes = 12;
        rocksdb::WriteBatch native(batch.bytes() + ((batch.size() + 1) * framing_bytes));
        batch.for_each([&](std::string_view key, std::optional<std::string_view> value) {
            detail::check_status(value ? native.Put(key, *value) : native.Delete(key), db_->GetName());
        });
        rocksdb::WriteOptions options;
        options.sync = durability == Durability::synced;
        detail::check_status(db_->Write(options, &native), db_->GetName());
    }

    [[nodiscard]] std::unique_ptr<KvLoad> begin_load() const { return std::make_unique<detail::RocksLoad>(db_); }

    [[nodiscard]] Cursor cursor() const { return Cursor(*this); }

    void compact(const std::stop_token& stop) const {
        std::atomic<bool> cancelled{false};
        const std::stop_callback on_stop(stop, [&] { cancelled = true; });
        rocksdb::CompactRangeOptions options;
        options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
        options.canceled = &cancelled;
        detail::check_status(db_->Flush({}), db_->GetName());
        detail::check_status(db_->CompactRange(options, nullptr, nullptr), db_->GetName());
    }

    /// The size of the table files and the write-ahead log, as the folder lists them.
    [[nodiscard]] std::uint64_t stored_bytes() const {
        std::uint64_t total = 0;
        for (const FileInfo& file : list_folder(PosixFs{}, db_->GetName())) {
            total += detail::holds_entries(file) ? file.bytes : 0;
        }
        return total;
    }

private:
    /// RocksDB 9 hands back a raw pointer, and 11 only a `unique_ptr`.
    template <class Db>
    static std::unique_ptr<Db> open(const rocksdb::Options& options, const std::string& path) {
        std::unique_ptr<Db> db;
        if constexpr (requires { Db::Open(options, path, &db); }) {
            detail::check_status(Db::Open(options, path, &db), path);
        } else {
            Db* raw = nullptr;
            detail::check_status(Db::Open(options, path, &raw), path);
            db.reset(raw);
        }
        return db;
    }

    std::shared_ptr<rocksdb::DB> db_;
};

}  // namespace dredge::properties
