#pragma once

#include <dredge/core/file_system.hpp>

#include <concepts>
#include <functional>
#include <string_view>

// Which optional members of a file system may be used without going round what a derived class has overridden.
namespace dredge::detail {

template <class Member, class Class>
std::type_identity<Class> class_of(Member Class::*);

using ListVisitor = bool (&)(FileInfo&&);

// Each gives the class that declares a member, or void if that cannot be told: it is static, or overloaded.

template <class Fs>
auto declarer_of_list() {
    if constexpr (requires { class_of(&Fs::template list<ListVisitor>); }) {
        return decltype(class_of(&Fs::template list<ListVisitor>)){};
    } else if constexpr (requires { class_of(&Fs::list); }) {
        return decltype(class_of(&Fs::list)){};
    } else {
        return std::type_identity<void>{};
    }
}

template <class Fs>
auto declarer_of_create() {
    if constexpr (requires { class_of(&Fs::create); }) {
        return decltype(class_of(&Fs::create)){};
    } else {
        return std::type_identity<void>{};
    }
}

template <class Fs>
auto declarer_of_read() {
    if constexpr (requires { class_of(&Fs::read); }) {
        return decltype(class_of(&Fs::read)){};
    } else {
        return std::type_identity<void>{};
    }
}

/// Whether an optional member of `Fs` was written with a required one in view: by the class that declares that, or by
/// one derived from it. Both are given by their declarers. A `Forwarding` base speaks for the class that it was made
/// for.
template <class Fs, class Optional, class Required>
concept KnowsOf = std::derived_from<typename Optional::type, typename Required::type> ||
                  std::derived_from<typename Fs::ForwardsFor, typename Required::type>;

template <class Fs>
concept ListsTrees = requires(const Fs& fs, std::string_view path, const std::function<void(FileInfo&&)>& visit) {
    fs.list_tree(path, visit);
} && KnowsOf<Fs, decltype(class_of(&Fs::list_tree)), decltype(declarer_of_list<Fs>())>;

template <class Fs>
concept Replaces =
    requires(const Fs& fs, std::string_view text) {
        fs.read_tagged(text);
        fs.replace_if(text, text, text);
    } && KnowsOf<Fs, decltype(class_of(&Fs::replace_if)), decltype(declarer_of_create<Fs>())> &&
    KnowsOf<Fs, decltype(class_of(&Fs::read_tagged)), decltype(declarer_of_read<Fs>())>;

}  // namespace dredge::detail
