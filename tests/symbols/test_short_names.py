"""C++ and Rust names, as a person would write them."""

import pytest

from dangzero_cli.common.short_names import bare_name, short_name

STRING = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
STRINGS = f"std::vector<{STRING}, std::allocator<{STRING} > >"
ROWS = (
    f"std::map<{STRING}, {STRINGS}, std::less<{STRING} >, "
    f"std::allocator<std::pair<{STRING} const, {STRINGS} > > >"
)


@pytest.mark.parametrize(
    ("full", "short", "bare"),
    [
        ("on_timeout", "on_timeout", "on_timeout"),
        ("shop::total(int) const", "shop::total(int) const", "shop::total"),
        (f"{STRINGS}::clear()", "std::vector<std::string>::clear()", "std::vector::clear"),
        (
            f"{ROWS}::clear()",
            "std::map<std::string, std::vector<std::string>>::clear()",
            "std::map::clear",
        ),
        (
            f"Cache<{ROWS} >::store({STRING} const&)",
            "Cache<std::map<...>>::store(std::string const&)",
            "Cache::store",
        ),
        (f"void drop<{STRING} >({STRING}*)", "drop<std::string>(std::string*)", "drop"),
        ("(anonymous namespace)::title[abi:cxx11]()", "title()", "title"),
        ("operator new(unsigned long)", "operator new(unsigned long)", "operator new"),
        ("operator delete[](void*)", "operator delete[](void*)", "operator delete[]"),
        ("bool operator< <int>(A<int>)", "operator< <int>(A<int>)", "operator<"),
        ("Ptr<int>::operator->() const", "Ptr<int>::operator->() const", "Ptr::operator->"),
        ("Task::operator()(int)", "Task::operator()(int)", "Task::operator()"),
        ("main::{lambda(int)#1}::operator()(int) const", "main::lambda(int) const", "main::lambda"),
        ("run(void (**)())", "run(void (**)())", "run"),
        (
            f"configure({STRING}, {STRING}, {STRING}, {STRING}, {STRING})",
            "configure(...)",
            "configure",
        ),
        (
            "<alloc::vec::Vec<u8, alloc::alloc::Global> as Drop>::drop",
            "<alloc::vec::Vec<u8> as Drop>::drop",
            "<alloc::vec::Vec<...> as Drop>::drop",
        ),
        ("odd<name(", "odd<name(", "odd<name("),
    ],
)
def test_names(full, short, bare):
    assert (short_name(full), bare_name(full)) == (short, bare)


def test_absurd_nesting_is_left_alone():
    name = "f" + "<a" * 5000 + ">" * 5000

    assert short_name(name) == name
