#pragma once

#include <dredge/fs/detail/uri.hpp>
#include <dredge/fs/s3_options.hpp>
#include <dredge/iceberg/catalog.hpp>
#include <dredge/iceberg/detail/rest/messages.hpp>
#include <dredge/iceberg/detail/rest/session.hpp>
#include <dredge/iceberg/rest_options.hpp>

#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::iceberg {

/// A client of Iceberg's REST catalog protocol.
///
/// A table's name is "namespace.table", with any number of levels; put a part that holds a dot in
/// backticks. A table's `root` is its recorded location, in its canonical spelling.
class RestCatalog {
public:
    /// Authenticates, and fetches the server's configuration. Throws `io` or `invalid_argument`.
    explicit RestCatalog(const RestOptions& options)
        : session_(std::make_shared<detail::RestSession>(options)), base_(detail::HttpUrl::parse(options.url)) {
        const std::string query =
            options.warehouse.empty() ? "" : "?warehouse=" + detail::percent_encode(options.warehouse);
        const detail::Json reply = session_->get(url_of("/v1/config" + query));
        const detail::Fields config(reply, options.url);
        settings_ = config.properties("overrides");
        settings_.merge(config.properties("defaults"));
        // A server may move its clients to another path, but never takes their token to another host.
        if (const std::string uri = config.properties("overrides")["uri"]; uri.starts_with(base_.origin + "/")) {
            base_ = detail::HttpUrl::parse(uri);
        }
        base_.path += "/v1";
        for (const std::string_view part : detail::split(settings_["prefix"], '/')) {
            base_.path += part.empty() ? "" : "/" + detail::percent_encode(detail::percent_decode(part));
        }
        separator_ = detail::percent_decode(settings_.try_emplace("namespace-separator", "%1F").first->second);
    }

    [[nodiscard]] Table load(std::string_view name) const { return load_with_token(table_url(name)).first; }

    void commit(std::string_view name, const Table& base, const Expiry& expiry) const {
        const detail::HttpUrl url = table_url(name);
        // No requirement can guard against a new tag or a changed property. Looking first narrows
        // that race from the time it took to plan to one round trip.
        const auto [current, token] = load_with_token(url);
        if (current.metadata_file() != base.metadata_file()) {
            throw Error(ErrorKind::conflict, url.text(), "another writer has committed");
        }
        const detail::Reply reply = session_->post_once(url,
                                                        {{"requirements", detail::commit_requirements(base.metadata())},
                                                         {"updates", detail::commit_updates(base.metadata(), expiry)}},
                                                        token);
        if (reply.status == 409 || reply.status == 429) {
            session_->fail(ErrorKind::conflict, url, reply);
        } else if (reply.may_be_transient()) {
            session_->fail(ErrorKind::unknown_outcome, url, reply);
        } else if (!reply.ok()) {
            session_->fail(reply.status == 404 ? ErrorKind::not_found : ErrorKind::refused, url, reply);
        }
    }

    /// How to reach the table's files, with any credentials that the catalog vends, for `Stores::storage_of`.
    /// Vended credentials expire, so ask once for each job.
    [[nodiscard]] Properties storage_properties(std::string_view name) const {
        const detail::HttpUrl url = table_url(name);
        const std::string where = url.text();
        const detail::Json reply = session_->get(url);
        return detail::vended_properties(settings_, detail::Fields(reply, where));
    }

    /// The same, as the options of one store.
    [[nodiscard]] S3Options s3_options(std::string_view name) const {
        return s3_options_from(storage_properties(name));
    }

    /// The names of all tables in a namespace and below it, in order. With none, those of the whole catalog.
    [[nodiscard]] std::vector<std::string> list_tables(std::string_view in_namespace = {}) const {
        std::set<Levels> spaces{in_namespace.empty() ? Levels{} : detail::split_identifier(in_namespace)};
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
    using Levels = std::vector<std::string>;

    [[nodiscard]] detail::HttpUrl url_of(const std::string& path) const { return {base_.origin, base_.path + path}; }

    /// The token is the one that the catalog wants for requests about this table, if it gives one.
    [[nodiscard]] std::pair<Table, std::string> load_with_token(const detail::HttpUrl& url) const {
        const std::string where = url.text();
        const detail::Json json = session_->get({url.origin, url.path + "?snapshots=all"});
        const detail::Fields reply(json, where);
        Metadata metadata = detail::parse_metadata(reply.at("metadata"), where);
        std::string root = detail::spelled(detail::parse_uri(metadata.location));
        std::string file = detail::spelled(detail::parse_uri(reply.text("metadata-location")));
        const detail::Json* config = reply.find("config");
        return {Table{std::move(metadata), std::move(root), std::move(file)},
                config == nullptr ? "" : reply.child(*config).text_or("token")};
    }

    [[nodiscard]] std::string encoded(std::span<const std::string> levels) const {
        return detail::percent_encode(detail::joined(levels, separator_));
    }

    [[nodiscard]] detail::HttpUrl table_url(std::string_view name) const {
        const Levels parts = detail::split_identifier(name);
        if (parts.size() < 2) {
            throw Error(ErrorKind::invalid_argument, "",
                        detail::in_quotes(name) + " has no namespace; write NAMESPACE.TABLE");
        }
        const auto levels = std::span(parts).first(parts.size() - 1);
        // The server would split such a level in two, and so find another table.
        const auto splits = [&](const std::string& level) { return level.find(separator_) != std::string::npos; };
        if (!separator_.empty() && std::ranges::any_of(levels, splits)) {
            throw Error(ErrorKind::invalid_argument, "",
                        detail::in_quotes(name) + " has the catalog's separator inside a level of its namespace");
        }
        return url_of("/namespaces/" + encoded(levels) + "/tables/" + detail::percent_encode(parts.back()));
    }

    void add_tables(const Levels& space, std::set<std::string>& names) const {
        if (space.empty()) {
            return;
        }
        for_each_listed("/namespaces/" + encoded(space) + "/tables?", "identifiers",
                        [&](const detail::Fields& page, const detail::Json& item) {
                            Levels name = space;
                            name.push_back(page.child(item).text("name"));
                            names.insert(detail::join_identifier(std::move(name)));
                        });
    }

    [[nodiscard]] std::set<Levels> children_of(const Levels& parent) const {
        constexpr std::size_t deepest = 32;
        std::set<Levels> children;
        const std::string path = parent.empty() ? "/namespaces?" : "/namespaces?parent=" + encoded(parent) + "&";
        for_each_listed(path, "namespaces", [&](const detail::Fields& page, const detail::Json& item) {
            page.expect(
                item.is_array() && item.size() <= deepest && std::ranges::all_of(item, &detail::Json::is_string),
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
            const detail::Json json =
                session_->get(url_of(path + "pageSize=1000&pageToken=" + detail::percent_encode(token)));
            const detail::Fields page(json, where);
            for (const detail::Json& item : page.list(key)) {
                visit(page, item);
            }
            token = page.text_or("next-page-token");
            page.expect(tokens.insert(token).second, "next-page-token", "new");
        }
    }

    std::shared_ptr<detail::RestSession> session_;
    detail::HttpUrl base_;
    Properties settings_;
    std::string separator_;
};

}  // namespace dredge::iceberg
