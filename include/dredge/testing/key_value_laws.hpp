#pragma once

#include <dredge/core/detail/random.hpp>
#include <dredge/properties/kv.hpp>
#include <dredge/testing/laws.hpp>

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

namespace dredge::testing {

namespace detail {
template <class Kv, class Show>
void check_load_laws(const Kv& kv, Show show, LawChecker& laws);
}

/// Checks the contract of `properties::KeyValueStore` on an empty store, and leaves entries in it.
template <properties::KeyValueStore Kv>
[[nodiscard]] Violations check_key_value_laws(const Kv& kv) {
    using Change = std::pair<std::string, std::optional<std::string>>;
    const auto write = [&kv](std::initializer_list<Change> changes) {
        properties::KvBatch batch;
        for (const auto& [key, value] : changes) {
            value ? batch.put(key, *value) : batch.erase(key);
        }
        Kv(kv).write(batch, properties::Durability::buffered);
    };
    const auto show = [](auto&& cursor, std::string_view from, std::string_view limit) {
        std::string text;
        for (cursor.seek(from, limit); cursor.valid(); cursor.next()) {
            text.append(cursor.key()).append("=").append(cursor.value()).append(";");
        }
        return text;
    };
    LawChecker laws;
    laws.check("a new store is empty", [&] { return show(kv.cursor(), "", "\xff").empty(); });
    laws.check("copies share entries, in unsigned bytewise order", [&] {
        write({{"a\x80", "3"}, {std::string("a\0", 2), "2"}, {"a", ""}});
        return show(kv.cursor(), "a", "b") == std::string("a=;a\0=2;a\x80=3;", 13);
    });
    laws.check("a batch takes effect in order", [&] {
        write({{"b1", "x"}, {"b1", "y"}, {"b2", "x"}, {"b2", {}}, {"b3", {}}, {"b3", "z"}, {"b4", {}}});
        return show(kv.cursor(), "b", "c") == "b1=y;b3=z;";
    });
    laws.check("a cursor can seek again, from an inclusive start to an exclusive limit", [&] {
        auto cursor = kv.cursor();
        return show(cursor, "b3", "c") == "b3=z;" && show(cursor, "b1", "b3") == "b1=y;" &&
               show(cursor, "b2", "b2").empty() && show(cursor, "b", "c") == "b1=y;b3=z;";
    });
    laws.check("a cursor sees neither later writes nor a compaction", [&] {
        auto cursor = kv.cursor();
        write({{"b1", {}}, {"b5", "new"}});
        kv.compact({});
        return show(cursor, "b", "c") == "b1=y;b3=z;" && show(kv.cursor(), "b", "c") == "b3=z;b5=new;";
    });
    laws.check("no reader sees half a batch", [&] {
        const std::jthread writer([&] {
            for (int i = 0; i < 200; ++i) {
                write({{"c1", "x"}, {"c2", {}}});
                write({{"c1", {}}, {"c2", "x"}});
            }
        });
        bool whole = true;
        for (int i = 0; i < 400; ++i) {
            whole = whole && show(kv.cursor(), "c", "d") != "c1=x;c2=x;";
        }
        return whole;
    });
    laws.check("a compaction frees the space of erased entries", [&] {
        write({{"d", dredge::detail::random_hex(100'000)}});
        kv.compact({});
        const auto before = kv.stored_bytes();
        write({{"d", {}}});
        kv.compact({});
        return kv.stored_bytes() + 40'000 < before;
    });
    if constexpr (properties::LoadsInBulk<Kv>) {
        detail::check_load_laws(kv, show, laws);
    }
    return std::move(laws).violations();
}

template <class Kv, class Show>
void detail::check_load_laws(const Kv& kv, Show show, LawChecker& laws) {
    laws.check("a load that is not committed changes nothing", [&] {
        kv.begin_load()->put("e1", "x");
        return show(kv.cursor(), "e", "f").empty();
    });
    laws.check("a load takes effect at its commit, after the writes before it", [&] {
        const auto load = kv.begin_load();
        load->put("e1", "loaded");
        load->put("e2", "loaded");
        properties::KvBatch batch;
        batch.put("e2", "written");
        kv.write(batch, properties::Durability::buffered);
        auto before = kv.cursor();
        load->commit();
        return show(before, "e", "f") == "e2=written;" && show(kv.cursor(), "e", "f") == "e1=loaded;e2=loaded;";
    });
}

}  // namespace dredge::testing
