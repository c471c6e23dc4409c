#pragma once

#include <dredge/core/detail/random.hpp>
#include <dredge/properties/detail/rocks_folder.hpp>
#include <dredge/properties/kv.hpp>

#include <rocksdb/db.h>
#include <rocksdb/sst_file_writer.h>
#include <unistd.h>

#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::properties::detail {

/// Writes a table file beside the database's own, which the database then takes in whole or not at all.
class RocksLoad : public KvLoad {
public:
    explicit RocksLoad(std::shared_ptr<rocksdb::DB> db)
        : db_(std::move(db)),
          path_(join_path(db_->GetName(), dredge::detail::random_hex(16).append(suffix))),
          writer_({}, db_->GetOptions()) {
        check_status(writer_.Open(path_), path_);
    }

    RocksLoad(const RocksLoad&) = delete;
    RocksLoad& operator=(const RocksLoad&) = delete;
    ~RocksLoad() override { ::unlink(path_.c_str()); }

    void put(std::string_view key, std::string_view value) override {
        check_status(writer_.Put(key, value), path_);
        is_empty_ = false;
    }

    void commit() override {
        if (is_empty_) {
            return;
        }
        check_status(writer_.Finish(), path_);
        // The file is durable at once, and earlier writes must not be lost while it stays.
        check_status(db_->SyncWAL(), db_->GetName());
        rocksdb::IngestExternalFileOptions options;
        options.move_files = true;
        check_status(db_->IngestExternalFile({path_}, options), db_->GetName());
    }

    /// Those that a crash left. The caller has the database open, so no load is running.
    static void remove_unfinished(const std::string& data) {
        for (const FileInfo& file : list_folder(PosixFs{}, data)) {
            if (file.name.ends_with(suffix)) {
                ::unlink(join_path(data, file.name).c_str());
            }
        }
    }

private:
    static constexpr std::string_view suffix = ".load";

    std::shared_ptr<rocksdb::DB> db_;
    std::string path_;
    rocksdb::SstFileWriter writer_;
    bool is_empty_ = true;
};

}  // namespace dredge::properties::detail
