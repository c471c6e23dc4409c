#pragma once

#include <dredge/iceberg/detail/metadata/metadata_json.hpp>
#include <dredge/iceberg/detail/rest/messages.hpp>
#include <dredge/iceberg/detail/rest/session.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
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
    explicit RestClient(const RestOptions& options)
        : session_(std::make_shared<RestSession>(options)), base_(HttpUrl::parse(options.url)) {
        const std::string query = options.warehouse.empty() ? "" : "?warehouse=" + percent_encode(options.warehouse);
        const JsonDocument reply = session_->get(url_of("/v1/config" + query));
        const Fields config(reply, options.url);
        settings_ = config.properties("overrides");
        settings_.merge(config.properties("defaults"));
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

    [[nodiscard]] Table load(std::string_view name) const { return load_with_token(table_url(name)).first; }

    void commit(std::string_view name, const Table& base, const Commit& change) const {
        const HttpUrl url = table_url(name);
        // No requirement can guard against a new tag or a changed property. Looking first narrows
        // that race from the time it took to plan to one round trip.
        const auto [current, token] = load_with_token(url);
        if (current.metadata_file() != base.metadata_file()) {
            throw Error(ErrorKind::conflict, url.text(), "another writer has committed");
        }
        const Reply reply =
            session_->post_once(url, CommitRequest(change, base.metadata().format_version).json(), token);
        // A commit to another branch breaks no requirement, but makes a new snapshot's numbers stale.
        if (reply.status == 409 || reply.status == 429 || (reply.status == 400 && has_later_numbers(name, base))) {
            session_->fail(ErrorKind::conflict, url, reply);
        } else if (reply.may_be_transient()) {
            session_->fail(ErrorKind::unknown_outcome, url, reply);
        } else if (!reply.ok()) {
            session_->fail(reply.status == 404 ? ErrorKind::not_found : ErrorKind::refused, url, reply);
        }
    }

    [[nodiscard]] Properties storage_properties(std::string_view name) const {
        const HttpUrl url = table_url(name);
        const std::string where = url.text();
        const JsonDocument reply = session_->get(url);
        return vended_properties(settings_, Fields(reply, where));
    }

    [[nodiscard]] std::vector<std::string> list_tables(std::string_view in_namespace) const {
        std::set<Levels> spaces{in_namespace.empty() ? Levels{} : split_identifier(in_namespace)};
        std::set<std::string> names;
        // A child sorts after its parent, so this loop reaches the namespaces that it adds.
        for (const Levels& space : spaces) {
            try {
                add_tables(space, names);
                spaces.merge(children_of(space));
            } catch (const Error& error) {
                // A namespace may be dropped after its parent was listed.
                if (error.kind() != ErrorKind::not_found || space == *spaces.begin()) {
                    throw;
                }
            }
        }
        return {names.begin(), names.end()};
    }

private:
    [[nodiscard]] bool has_later_numbers(std::string_view name, const Table& base) const {
        return load(name).metadata().last_sequence_number > base.metadata().last_sequence_number;
    }

    using Levels = std::vector<std::string>;

    [[nodiscard]] HttpUrl url_of(const std::string& path) const { return {base_.origin, base_.path + path}; }

    /// The token is the one that the catalog wants for requests about this table, if it gives one.
    [[nodiscard]] std::pair<Table, std::string> load_with_token(const HttpUrl& url) const {
        const std::string where = url.text();
        const JsonDocument json = session_->get({url.origin, url.path + "?snapshots=all"});
        const Fields reply(json, where);
        Metadata metadata = parse_metadata(reply.at("metadata"), where);
        std::string root = spelled(parse_uri(metadata.location));
        std::string file = spelled(parse_uri(reply.text("metadata-location")));
        const Json* config = reply.find("config");
        return {Table{std::move(metadata), std::move(root), std::move(file)},
                config == nullptr ? "" : reply.child(*config).text_or("token")};
    }

    [[nodiscard]] std::string encoded(std::span<const std::string> levels) const {
        return percent_encode(joined(levels, separator_));
    }

    [[nodiscard]] HttpUrl table_url(std::string_view name) const {
        const Levels parts = split_identifier(name);
        if (parts.size() < 2) {
            throw Error(ErrorKind::invalid_argument, "", in_quotes(name) + " has no namespace; write NAMESPACE.TABLE");
        }
        const auto levels = std::span(parts).first(parts.size() - 1);
        // The server would split such a level in two, and so find another table.
        const auto splits = [&](const std::string& level) { return level.find(separator_) != std::string::npos; };
        if (!separator_.empty() && std::ranges::any_of(levels, splits)) {
            throw Error(ErrorKind::invalid_argument, "",
                        in_quotes(name) + " has the catalog's separator inside a level of its namespace");
        }
        return url_of("/namespaces/" + encoded(levels) + "/tables/" + percent_encode(parts.back()));
    }

    void add_tables(const Levels& space, std::set<std::string>& names) const {
        if (space.empty()) {
            return;
        }
        for_each_listed("/namespaces/" + encoded(space) + "/tables?", "identifiers",
                        [&](const Fields& page, const Json& item) {
                            Levels name = space;
                            name.push_back(page.child(item).text("name"));
                            names.insert(join_identifier(std::move(name)));
                        });
    }

    [[nodiscard]] std::set<Levels> children_of(const Levels& parent) const {
        constexpr std::size_t deepest = 32;
        std::set<Levels> children;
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
            const JsonDocument json = session_->get(url_of(path + "pageSize=1000&pageToken=" + percent_encode(token)));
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
    Properties settings_;
    std::string separator_;
};

}  // namespace dredge::iceberg::detail
