#include <dredge/fs/forwarding.hpp>
#include <dredge/fs/memory.hpp>
#include <dredge/fs/vended.hpp>
#include <dredge/testing/file_system_laws.hpp>

#include "support/support.hpp"

#include <mutex>
#include <set>

namespace dredge::test {
namespace {

/// A store that notes each request's key, and takes only those that are valid.
struct Guarded {
    class Client : public Forwarding<Client, MemoryFs> {
    public:
        Client(Guarded& store, std::string key) : Forwarding(store.memory), store_(&store), key_(std::move(key)) {}

        template <class Action>
        void intercept(Call /*call*/, std::string_view path, Action action) const {
            store_->note(key_);
            if (store_->revoked.contains(key_)) {
                throw Error::denied(path, "no");
            }
            action();
        }

    private:
        Guarded* store_;
        std::string key_;
    };

    ManualClock clock{parse_time("2025-06-01")};
    MemoryFs memory{clock};
    std::mutex mutex;
    std::vector<std::string> used;
    std::set<std::string> revoked;
    int renewals = 0;
    bool is_catalog_down = false;

    void note(const std::string& key) {
        const std::scoped_lock lock(mutex);
        used.push_back(key);
    }

    [[nodiscard]] Vended vend() const {
        const Time expiry = clock.now() + std::chrono::hours{1};
        return {.settings = {{"key", "key" + std::to_string(renewals)},
                             {"s3.session-token-expires-at-ms", std::to_string(expiry.time_since_epoch().count())}}};
    }

    VendedFs open(Vended vended, StoreBans bans = {}) {
        Stores stores;
        stores.add({{"s3"}, [this](const StoreProperties& given) { return AnyFs(Client(*this, given.at("key"))); }});
        const auto renew = [this] {
            if (is_catalog_down) {
                throw Error(ErrorKind::io, "catalog", "down");
            }
            ++renewals;
            return vend();
        };
        return {stores, "s3://b/t", std::move(vended), renew, std::move(bans), AnyClock(clock)};
    }

    std::string key_for(const VendedFs& fs, const std::string& path) {
        static_cast<void>(fs.stat(path));
        return used.back();
    }
};

}  // namespace

TEST_CASE("each path is reached with the credential of its longest prefix") {
    Guarded store;
    Vended vended = store.vend();
    for (const char* prefix : {"s3a", "s3a://b/t/data/", "s3://b/t/data/private", "s3://b/t/metadata"}) {
        vended.add(prefix, {{"key", prefix}});
    }
    const VendedFs fs = store.open(vended);
    CHECK(store.key_for(fs, "s3://b/t/data2/a") == "s3a");
    CHECK(store.key_for(fs, "s3://b/t/data/private/a") == "s3://b/t/data/private");
    CHECK(list_folder(fs, "s3://b/t/data").empty());
    CHECK(store.used.back() == "s3a://b/t/data/");

    write_file(fs, "s3://b/t/metadata/m", "x");
    store.used.clear();
    const std::vector<std::string_view> paths{"metadata/m", "data/none"};
    const std::vector<Removal> done = fs.remove("s3://b/t", paths);
    CHECK((done[0].outcome == Removal::Outcome::removed && done[1].outcome == Removal::Outcome::missing));
    CHECK(store.used == std::vector<std::string>{"s3a://b/t/data/", "s3://b/t/metadata"});
}

TEST_CASE("vended credentials are renewed halfway, and serve to their end while the catalog is down") {
    using std::chrono::minutes;
    Guarded store;
    const VendedFs fs = store.open(store.vend());
    store.clock.advance(minutes{29});
    CHECK(store.key_for(fs, "s3://b/t/a") == "key0");
    store.clock.advance(minutes{2});
    CHECK(store.key_for(fs, "s3://b/t/a") == "key1");
    store.is_catalog_down = true;
    store.clock.advance(minutes{59});
    CHECK(store.key_for(fs, "s3://b/t/a") == "key1");
    store.clock.advance(minutes{2});
    CHECK(mentions(error_of([&] { return fs.stat("s3://b/t/a"); }), "cannot renew"));
}

TEST_CASE("a denial inside the table's folder renews the credentials once") {
    Guarded store;
    const VendedFs fs = store.open(store.vend());
    store.revoked = {"key0"};
    CHECK(error_of([&] { return fs.stat("s3://b/elsewhere"); }).is_denied());
    CHECK(store.key_for(fs, "s3://b/t/a") == "key1");
    store.revoked = {"key1", "key2"};
    for (int i = 0; i < 3; ++i) {
        CHECK(error_of([&] { return fs.stat("s3://b/t/a"); }).is_denied());
    }
    CHECK(store.renewals == 2);
}

TEST_CASE("what a service forbids is refused by name, and never sent") {
    Guarded store;
    const VendedFs fs = store.open(store.vend(), bans_on("s3://0a1b--table-s3", {}));
    const std::string_view path = "a";
    CHECK(mentions(error_of([&] { return fs.remove("s3://b/t", {&path, 1}); }), "S3 Tables"));
    CHECK(error_of([&] { fs.move("s3://b/t", "a", "b"); }).kind() == ErrorKind::refused);
    CHECK(mentions(error_of([&] { return list_folder(fs, "s3://b/t"); }), "S3 Tables"));
    CHECK(store.used.empty());
    CHECK(bans_on("s3://b/t", {{"s3.delete-enabled", "True"}}).deletes.empty());
}

TEST_CASE("a vended file system obeys the laws") {
    Guarded store;
    CHECK(testing::check_file_system_laws(store.open(store.vend()), "s3://b/t") == testing::Violations{});
}

}  // namespace dredge::test
