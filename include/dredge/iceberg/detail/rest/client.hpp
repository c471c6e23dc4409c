#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/fs/detail/vended_keys.hpp>
#include <dredge/iceberg/catalogs/identifier.hpp>
#include <dredge/iceberg/detail/catalogs/namespaces.hpp>
#include <dredge/iceberg/detail/metadata/metadata_json.hpp>
#include <dredge/iceberg/detail/rest/messages.hpp>
#include <dredge/iceberg/detail/rest/session.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <ranges>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::iceberg::detail {

/// The requests behind `RestCatalog`.
class RestClient {
public:
    struct Loaded {
        Table state;
        Vended vended;
        std::string token;  ///< The one that the catalog wants for requests about this table, if it gives one.
    };

    explicit RestClient(const RestOptions& options)
        : session_(std::make_shared<RestSession>(options)),
          base_(HttpUrl::parse(options.url)),
          has_one_level_(options.has_one_level),
          bans_(options.bans),
          clock_(options.clock) {
        const std::string query = options.warehouse.empty() ? "" : "?warehouse=" + percent_encode(options.warehouse);
        const JsonDocument reply = session_->get(url_of("/v1/config" + query));
        const Fields config(reply, options.url);
        settings_ = config.properties("overrides");
        settings_.insert(options.properties.begin(), options.properties.end());
        settings_.merge(config.properties("defaults"));
        endpoints_.insert(config.list("endpoints").begin(), config.list("endpoints").end());
        // A server may move its clients to another path, but never takes their token to another host.
        if (const std::string uri = config.properties("overrides")["uri"]; uri.starts_with(base_.origin + "/")) {
            base_ = HttpUrl::parse(uri);
        }
        base_.path += "/v1";
        for (const std::string_view part : split(settings_["prefix"], '/')) {
            base_.path += part.empty() ? "" : "/" + percent_encode(percent_decode(part));
        }
        separator_ = percent_decode(settings_.try_emplace("namespace-separator", "%1F").first->second);
    }

    [[nodiscard]] const AnyClock& clock() const { return clock_; }

    [[nodiscard]] Loaded load(std::string_view name) const {
        const HttpUrl url = table_url(name);
        const std::string where = url.text();
        const JsonDocument json = session_->get({url.origin, url.path + "?snapshots=all"});
        const Fields reply(json, where);
        Metadata metadata = parse_metadata(reply.at("metadata"), where);
        std::string root = spelled(parse_uri(metadata.location));
        std::string file = spelled(parse_uri(reply.text("metadata-location")));
        Vended vended = vended_in(reply, settings_);
        StoreBans bans = bans_.deletes.empty() ? bans_on(root, vended.properties_for(root + "/")) : bans_;
        return {Table(std::move(metadata), std::move(root), std::move(file)).with_bans(std::move(bans)),
                std::move(vended), reply.properties("config")["token"]};
    }

    /// New credentials for a table that came with `settings`. Not every catalog has an endpoint for them, and
    /// that renews none which came among the settings.
    [[nodiscard]] Vended renew(std::string_view name, const Properties& settings) const {
        Vended vended;
        if (offers("GET", "/credentials") && first_expiry({.settings = settings}) == Time::max()) {
            attempt([&] {
                const HttpUrl table = table_url(name);
                const HttpUrl url{table.origin, table.path + "/credentials"};
                const std::string where = url.text();
                vended = vended_in(Fields(session_->get(url), where), settings);
            });
        }
        return vended.credentials.empty() ? load(name).vended : vended;
    }

    void commit(std::string_view name, const Table& base, const Commit& change) const {
        const HttpUrl url = table_url(name);
        if (!offers("POST", "")) {
            throw Error(ErrorKind::refused, url.text(), "the catalog is read-only: it does not offer updateTable");
        }
        // No requirement can guard against a new tag or a changed property. Looking first narrows
        // that race from the time it took to plan to one round trip.
        const Loaded current = load(name);
        if (current.state.metadata_file() != base.metadata_file()) {
            throw Error(ErrorKind::conflict, url.text(), "another writer has committed");
        }
        const Reply reply =
            session_->post_once(url, CommitRequest(change, base.metadata().format_version).json(), current.token);
        // A commit to another branch breaks no requirement, but makes a new snapshot's numbers stale.
        if (reply.status == 409 || reply.status == 429 || (reply.status == 400 && has_later_numbers(name, base))) {
            session_->fail(ErrorKind::conflict, url, reply);
        } else if (reply.may_be_transient()) {
            session_->fail(ErrorKind::unknown_outcome, url, reply);
        } else if (!reply.ok()) {
            session_->fail(reply.status == 404 ? ErrorKind::not_found : ErrorKind::refused, url, reply);
        }
    }

    /// Goes down a level at a time. The first must be there, and be allowed.
    [[nodiscard]] CatalogListing list(std::string_view in_namespace, std::size_t threads) const {
        const Levels top = in_namespace.empty() ? Levels{} : split_identifier(in_namespace);
        CatalogListing all;
        add_tables(top, all);
        std::set<Levels> seen = children_of(top);
        for (std::vector<Levels> level(seen.begin(), seen.end()); !level.empty();) {
            // Each is asked twice, since a user may be allowed its children and not its tables.
            std::vector<std::string> names;
            for (const Levels& space : level) {
                names.insert(names.end(), 2, join_identifier(space));
            }
            std::vector<std::set<Levels>> children(level.size());
            all.add(list_namespaces(names, threads, [&](std::size_t i, CatalogListing& listing) {
                if (i % 2 == 0) {
                    add_tables(level[i / 2], listing);
                } else {
                    children[i / 2] = children_of(level[i / 2]);
                }
            }));
            level.clear();
            std::ranges::copy_if(children | std::views::join, std::back_inserter(level),
                                 [&](const Levels& child) { return seen.insert(child).second; });
        }
        all.sort();
        return all;
    }

private:
    /// For a table's own path. A catalog that lists no endpoints is asked for all.
    [[nodiscard]] bool offers(const std::string& method, const std::string& below) const {
        return endpoints_.empty() ||
               endpoints_.contains(method + " /v1/{prefix}/namespaces/{namespace}/tables/{table}" + below);
    }

    [[nodiscard]] bool has_later_numbers(std::string_view name, const Table& base) const {
        return load(name).state.metadata().last_sequence_number > base.metadata().last_sequence_number;
    }

    using Levels = std::vector<std::string>;

    [[nodiscard]] HttpUrl url_of(const std::string& path) const { return {base_.origin, base_.path + path}; }

    [[nodiscard]] std::string encoded(std::span<const std::string> levels) const {
        return percent_encode(joined(levels, separator_));
    }

    [[nodiscard]] HttpUrl table_url(std::string_view name) const {
        const auto [levels, table] = Identifier::parse(name);
        // The server would split such a level in two, and so find another table.
        const auto splits = [&](const std::string& level) { return level.find(separator_) != std::string::npos; };
        if (!separator_.empty() && std::ranges::any_of(levels, splits)) {
            throw Error(ErrorKind::invalid_argument, "",
                        in_quotes(name) + " has the catalog's separator inside a level of its namespace");
        }
        return url_of("/namespaces/" + encoded(levels) + "/tables/" + percent_encode(table));
    }

    void add_tables(const Levels& space, CatalogListing& listing) const {
        if (space.empty()) {
            return;
        }
        for_each_listed("/namespaces/" + encoded(space) + "/tables?", "identifiers",
                        [&](const Fields& page, const Json& item) {
                            listing.tables.push_back(Identifier{space, page.child(item).text("name")}.text());
                        });
    }

    [[nodiscard]] std::set<Levels> children_of(const Levels& parent) const {
        constexpr std::size_t deepest = 32;
        std::set<Levels> children;
        if (has_one_level_ && !parent.empty()) {
            return children;
        }
        const std::string path = parent.empty() ? "/namespaces?" : "/namespaces?parent=" + encoded(parent) + "&";
        for_each_listed(path, "namespaces", [&](const Fields& page, const Json& item) {
            page.expect(item.is_array() && item.size() <= deepest && std::ranges::all_of(item, &Json::is_string),
                        "namespaces", "a list of names with at most 32 levels");
            const auto child = item.get<Levels>();
            // A server without nested namespaces may ignore the parent.
            if (child.size() > parent.size() && std::equal(parent.begin(), parent.end(), child.begin())) {
                children.insert(child);
            }
        });
        return children;
    }

    /// `path` ends in "?" or "&".
    template <class Visit>
    void for_each_listed(const std::string& path, const char* key, Visit visit) const {
        const std::string where = url_of(path).text();
        std::set<std::string> tokens;
        for (std::string token; tokens.empty() || !token.empty();) {
            const JsonDocument json = session_->get(
                url_of(path + (has_one_level_ ? "" : "pageSize=1000&") + "pageToken=" + percent_encode(token)));
            const Fields page(json, where);
            for (const Json& item : page.list(key)) {
                visit(page, item);
            }
            token = page.text_or("next-page-token");
            page.expect(tokens.insert(token).second, "next-page-token", "new");
        }
    }

    std::shared_ptr<RestSession> session_;
    HttpUrl base_;
    bool has_one_level_;
    StoreBans bans_;
    AnyClock clock_;
    Properties settings_;
    std::set<Json> endpoints_;
    std::string separator_;
};

}  // namespace dredge::iceberg::detail
