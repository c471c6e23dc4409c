#include <dredge/core/apply.hpp>
#include <dredge/fs.hpp>
#include <dredge/testing.hpp>

#include "support/support.hpp"

// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): wrapping by inheritance is the subject.
namespace dredge::test {
namespace {

using FlatMemory = testing::FlatFs<MemoryFs>;

MemoryFs memory_with_tree() {
    MemoryFs memory;
    for (const char* path : {"t/a", "t/p/b", "t/p/secret"}) {
        write_file(memory, path, "content");
    }
    return memory;
}

template <class Fs>
std::vector<std::string> files_in_tree(const Fs& fs) {
    std::vector<std::string> names;
    for (const auto& [name, facts] : detail::flat_tree(fs, "t")) {
        names.push_back(name);
    }
    return names;
}

template <class Base>
struct Hiding : Base {
    template <class Visit>
    void list(std::string_view folder, std::string_view from, Visit visit) const {
        Base::list(folder, from, [&](FileInfo&& entry) { return entry.name == "secret" || visit(std::move(entry)); });
    }
};

struct ReaderOnly {
    MemoryFs inner;
    std::uint64_t extra_bytes = 0;

    void list(std::string_view folder, std::string_view from, const std::function<bool(FileInfo&&)>& visit) const {
        inner.list(folder, from, [&](FileInfo&& entry) {
            entry.bytes += extra_bytes;
            return visit(std::move(entry));
        });
    }
    [[nodiscard]] std::optional<FileInfo> stat(std::string_view path) const { return inner.stat(path); }
    [[nodiscard]] std::string read(std::string_view path, ByteRange range) const { return inner.read(path, range); }
};

struct SmallBatches : MemoryFs {
    [[nodiscard]] static StoreTraits traits() {
        return {.delete_batch = 2, .requests_in_flight = 3, .best_read_bytes = 4};
    }
    [[nodiscard]] static std::string why_not_freed(std::string_view /*root*/) { return "It keeps them."; }
};

}  // namespace

TEST_CASE("a class that overrides list is never bypassed through its base's list_tree") {
    const std::vector<std::string> shown{"a", "p/b"};
    const Hiding<FlatMemory> hiding{FlatMemory(memory_with_tree())};
    CHECK_FALSE(traits_of(hiding).has_list_tree);
    CHECK(files_in_tree(hiding) == shown);
    CHECK(files_in_tree(AnyFs(hiding)) == shown);
    CHECK(files_in_tree(testing::CountingFs(hiding)) == shown);
    CHECK(files_in_tree(Hiding<AnyFs>{AnyFs(FlatMemory(memory_with_tree()))}) == shown);

    struct Plain : FlatMemory {};
    CHECK(traits_of(Plain{FlatMemory(MemoryFs{})}).has_list_tree);
}

TEST_CASE("a class that overrides create loses its base's replace_if, which has no fallback") {
    struct Auditing : MemoryFs {
        [[nodiscard]] Writer create(std::string_view path, WriteMode mode) const {
            return MemoryFs::create(path, mode);
        }
    };
    CHECK(traits_of(MemoryFs{}).has_replace_if);
    for (const AnyFs& fs : {AnyFs(Auditing{}), AnyFs(PosixFs{})}) {
        CHECK_FALSE(traits_of(fs).has_replace_if);
        CHECK(error_of([&] { return dredge::replace_if(fs, "a", "x", "tag"); }).kind() == ErrorKind::unsupported);
    }
}

TEST_CASE("wrappers pass on the optional members, and apply heeds them") {
    const testing::CountingFs fs(testing::FaultyFs(AnyFs(SmallBatches{memory_with_tree()})));
    CHECK(traits_of(fs).requests_in_flight == 3);
    CHECK(traits_of(fs).best_read_bytes == 4);
    CHECK(traits_of(fs).has_replace_if);
    const Receipt receipt = dredge::apply(fs, {{.root = "t"}, {{{"a"}, {"p/b"}, {"p/secret"}}}});
    CHECK(fs.calls(testing::Operation::remove) == 2);
    CHECK(receipt.is_still_stored);
    CHECK(receipt.notices == std::vector<std::string>{"It keeps them."});
}

TEST_CASE("a store that can only be read has laws of its own, and refuses changes through AnyFs") {
    static_assert(ReadableFileSystem<ReaderOnly> && !FileSystem<ReaderOnly>);
    const ReaderOnly reader{memory_with_tree()};
    CHECK(testing::check_readable_file_system_laws(reader, "t") == testing::Violations{});
    CHECK(testing::check_readable_file_system_laws(ReaderOnly{reader.inner, 1}, "t").size() == 1);
    CHECK(error_of([&] { write_file(AnyFs(reader), "t/a", "x"); }).kind() == ErrorKind::unsupported);
    CHECK_FALSE(dredge::apply(AnyFs(reader), {{.root = "t"}, {{{"a"}}}}).ok());
}

TEST_CASE("the laws reject a flat listing that stops at the top, and a replace that ignores its tag") {
    struct Shallow : MemoryFs {
        void list_tree(std::string_view folder, const TreeVisitor& visit) const {
            for (FileInfo& entry : list_folder(*this, folder)) {
                visit(std::move(entry));
            }
        }
    };
    struct Trusting : MemoryFs {
        [[nodiscard]] std::string replace_if(std::string_view path, std::string_view content,
                                             std::string_view /*tag*/) const {
            write_file(*this, path, content);
            return read_tagged(path).tag;
        }
    };
    CHECK(testing::check_file_system_laws(FlatMemory(MemoryFs{}), "scratch") == testing::Violations{});
    CHECK(testing::check_file_system_laws(Shallow{}, "scratch").size() == 1);
    CHECK(testing::check_file_system_laws(Trusting{}, "scratch").size() == 2);
}

}  // namespace dredge::test
// NOLINTEND(bugprone-derived-method-shadowing-base-method)
