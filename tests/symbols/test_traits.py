"""Recognising helpers by their source text."""

import pytest

from dangzero_cli.common.traits import read_traits


def traits(source, function="f"):
    """Of the line that has an @ at its end."""
    lines = source.split("\n")
    line = next(number for number, text in enumerate(lines, 1) if text.endswith("@"))
    return read_traits([text.rstrip("@") for text in lines], line, function)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("void *f(size_t n) { return malloc(n); }@", True),
        ("void *f(size_t n)\n{\n void *p = malloc(n);@\n if (!p) abort();\n return p;\n}", True),
        ("T *f(void) {\n void *p = malloc(8);@\n return (T *)p;\n}", True),
        ("int f(void **out) {\n *out = malloc(8);@\n return 0;\n}", True),
        ("void f(struct list *l) {\n l->items = realloc(l->items, 8);@\n}", True),
        ("void *f(void) {\n void *p;\n posix_memalign(&p, 8, 8);@\n return p;\n}", True),
        ("T *f(void) {\n char *scratch = malloc(8);@\n T *t = make();\n return t;\n}", False),
        ("int f(void) {\n char *p = malloc(8);@\n return p[0];\n}", False),
        ("void f(void) {\n char *p = malloc(8);@\n}\nchar *g(char *p) { return p; }", False),
        ('void f(void) {\n p = malloc(8);@\n puts("return p;"); // return p;\n}', False),
    ],
)
def test_an_allocation_that_goes_to_the_caller(source, expected):
    assert traits(source).gives_to_caller == expected


@pytest.mark.parametrize(
    ("source", "function", "expected"),
    [
        ("void f(void *p) { free(p); }@", "f", True),
        ("void f(void *data) {\n T *t = (T *)data;\n free(t);@\n}", "f", True),
        ("int f(T *t) {\n if (f(t->next)) {\n return t->n;@\n }\n}", "f", True),
        ("void Box::f() const {\n delete lid;@\n}", "Box::f() const", True),
        ("void f(void) { free(connection); }@", "f", False),
        ("void f(int n) {\n T *own = make();\n free(own);@\n}", "f", False),
        ("void f(void *p) {\n" + " step();\n" * 30 + " free(p);@\n}", "f", False),
        ("TEST(p) {\n free(p);@\n}", "run_test_p", False),
    ],
)
def test_a_line_that_works_on_what_it_was_handed(source, function, expected):
    assert traits(source, function).works_for_caller == expected


def test_lines_of_one_text_are_counted_within_their_function():
    source = "void g(void) {\n free(p);\n}\nvoid f(void) {\n free(p);\n\tfree(p);@\n free(p);\n}"

    assert traits(source).twins == 1
