#pragma once

#include <dredge/core/size.hpp>
#include <dredge/lake/health.hpp>
#include <dredge/lake/tables.hpp>

#include <string>
#include <vector>

namespace dredge::lake::detail {

/// One word for a shell. Control characters are spelt out, so that the word is safe to show too.
inline std::string shell_word(std::string_view text) {
    const auto is_plain = [](char letter) {
        return is_letter(letter) || is_digit(letter) ||
               std::string_view("/._-:=+@").find(letter) != std::string_view::npos;
    };
    if (!text.empty() && std::ranges::all_of(text, is_plain)) {
        return std::string(text);
    }
    const bool is_printable = as_utf8(text) == text &&
                              std::ranges::none_of(text, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; });
    std::string word = is_printable ? "'" : "$'";
    for (const unsigned char byte : text) {
        if (is_printable ? byte != '\'' : is_plain(static_cast<char>(byte))) {
            word += static_cast<char>(byte);
        } else if (is_printable) {
            word += R"('\'')";
        } else {
            word += {'\\', static_cast<char>('0' + (byte >> 6U)), static_cast<char>('0' + ((byte >> 3U) & 7U)),
                     static_cast<char>('0' + (byte & 7U))};
        }
    }
    return word + "'";
}

class Adviser {
public:
    Adviser(const Table& table, const std::vector<std::string>& catalog_arguments, Health& health)
        : table_(&table), catalog_arguments_(&catalog_arguments), health_(&health) {}

    void advise() const {
        const Health& health = *health_;
        const TablePlan& plan = health.plan;
        if (health.missing_files != 0) {
            add("the latest version needs " + counted(health.missing_files, "missing file"),
                command(table_->format == RootKind::delta ? "versions" : "inspect"));
        }
        for (const JobPlan& job : plan.jobs) {
            if (job.plan.file_count() != 0) {
                add(std::string(to_string(job.job)) + " frees " + format_bytes(job.plan.bytes()) + " in " +
                        counted(job.plan.file_count(), "file"),
                    command(to_string(job.job), true));
            } else if (job.job == Job::checkpoint) {
                add("the latest version has no checkpoint, so its log cannot expire", command("checkpoint", true));
            }
        }
        if (table_->format == RootKind::hudi && health.history_bytes != 0) {
            add("Hudi's own cleaner could free up to " + format_bytes(health.history_bytes), command("inspect"));
        } else if (!plan.skip_reason.empty() && table_->format != RootKind::hudi) {
            add("a sweep skips it: " + plan.skip_reason, "");
        }
        if (health.trash_bytes != 0) {
            add("the trash holds " + format_bytes(health.trash_bytes),
                "dredge trash empty " + shell_word(table_->path) + " --apply");
        }
        constexpr std::uint64_t many_files = 100;
        if (health.sizes.small_files() >= many_files && health.sizes.small_files() * 2 > health.live_files) {
            add(counted(health.sizes.small_files(), "live file") +
                    " are under 8 MiB; compact them with your query engine",
                "");
        }
    }

private:
    void add(std::string finding, std::string line) const {
        health_->advice.push_back({std::move(finding), std::move(line)});
    }

    [[nodiscard]] std::string command(std::string_view verb, bool applies = false) const {
        std::string line = "dredge " + std::string(to_string(table_->format)) + " " + std::string(verb);
        std::string flags;
        for (const std::string& argument : table_->in_catalog ? *catalog_arguments_ : std::vector<std::string>{}) {
            flags += " " + shell_word(argument);
        }
        flags += applies ? " --apply" : "";
        const std::string& target = table_->in_catalog ? table_->name : table_->path;
        return target.starts_with('-') ? line + flags + " -- " + shell_word(target)
                                       : line + " " + shell_word(target) + flags;
    }

    const Table* table_;
    const std::vector<std::string>* catalog_arguments_;
    Health* health_;
};

}  // namespace dredge::lake::detail
