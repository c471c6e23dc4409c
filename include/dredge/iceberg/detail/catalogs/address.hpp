#pragma once

#include <dredge/iceberg/catalogs/options.hpp>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::iceberg::detail {

/// A catalog's URL as people have it from PyIceberg, SQLAlchemy, JDBC or the AWS console.
struct CatalogAddress {
    enum class Kind { rest, sqlite, postgres, glue, hive, table_bucket };

    Kind kind = Kind::rest;
    std::string target{};  ///< What its client takes.

    static CatalogAddress parse(std::string_view url) {
        url = trim(url);
        const bool is_jdbc = take_prefix(url, "jdbc:");
        const std::string scheme = lower_case(url.substr(0, url.find_first_of("+:")));
        std::string_view rest = url.substr(std::min(url.find(':'), url.size()));
        if (scheme == "http" || scheme == "https") {
            return {Kind::rest, std::string(url)};
        }
        if (scheme == "thrift") {
            return {Kind::hive, std::string(url)};
        }
        if (scheme == "arn") {
            return {Kind::table_bucket, std::string(url)};
        }
        if (scheme == "sqlite" && take_prefix(rest, is_jdbc ? ":" : ":///") && !rest.empty()) {
            return {Kind::sqlite, sqlite_file(rest, is_jdbc)};
        }
        if ((scheme == "postgresql" || scheme == "postgres") && rest.starts_with("://")) {
            return {Kind::postgres, "postgresql" + std::string(rest)};
        }
        if (scheme == "glue" && (rest.empty() || take_prefix(rest, "://"))) {
            return {Kind::glue, glue_account(rest)};
        }
        throw Error(ErrorKind::invalid_argument, "",
                    "a catalog's URL is like https://HOST/PATH, sqlite:///FILE, postgresql://HOST/DATABASE, "
                    "glue://[ACCOUNT], thrift://HOST:PORT or a table bucket's ARN");
    }

private:
    static std::string sqlite_file(std::string_view path, bool is_jdbc) {
        if (is_jdbc) {
            take_prefix(path, "file:");
        }
        return std::string(path.substr(0, path.find('?')));
    }

    static std::string glue_account(std::string_view id) {
        take_suffix(id, "/");
        const std::string_view account = id.substr(0, id.find(':'));
        if (!id.empty() && (account.size() != 12 || !std::ranges::all_of(account, is_digit))) {
            throw Error(ErrorKind::invalid_argument, "",
                        "after glue:// comes an account's 12 digits, or nothing; AWS_REGION gives the region");
        }
        return std::string(id);
    }
};

/// Fills in the signing name and region that one of AWS's own endpoints has in its host.
inline CatalogOptions with_signing_of_host(CatalogOptions options, std::string_view url) {
    const std::string host = lower_case(split_uri(url).authority);
    const std::vector<std::string_view> labels = split(host, '.');
    if (labels.size() > 3 && labels[2] == "amazonaws" && (labels[0] == "glue" || labels[0] == "s3tables")) {
        options.signing_name = options.signing_name.empty() ? labels[0] : options.signing_name;
        options.signing_region = options.signing_region.empty() ? labels[1] : options.signing_region;
    }
    if (options.signing_name.empty() && !options.signing_region.empty()) {
        options.signing_name = "execute-api";
    }
    return options;
}

}  // namespace dredge::iceberg::detail
