"""Each way a C++ program fails gets its label and its line."""

import pytest

OPENING = "#include <bits/stdc++.h>\nusing namespace std;\n"
DATA, ACCESS, IDENTITY, EXTERNAL = "data_compliance", "structure_access", "identity", "external_source"
PHYSICAL, BOUNDARY = "physical_constraint", "computational_boundary"


def run(box, statement, **options):
    """The statement is on line 4, where n is 0 without the compiler knowing."""
    source = f"{OPENING}int main() {{ int n; cin >> n;\n{statement}\n}}\n"
    return box.run(source, language="cpp", tests=[{"input": "0\n", "output": "right\n"}], **options)


def label(result):
    return result.hallucination and result.hallucination.subcategory


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("cout << max(1LL, n);", DATA),
        ('string s = "a"; s = s - 1;', DATA),
        ('int x = "1";', DATA),
        ("int x = to_string(n);", DATA),
        ("vector<int> v; cout << v;", DATA),
        ("cout << 1.5 % n;", DATA),
        ("cout << n[0];", DATA),
        ("cout << strlen();", DATA),
        ("const int c = 1; c = n;", DATA),
        ("for (int digit : n) cout << digit;", DATA),
        ("struct P { int x; }; vector<P> v(2); sort(v.begin(), v.end());", DATA),
        ("unordered_map<pair<int, int>, int> m;", DATA),
        ("cout << total;", IDENTITY),
        ("vector<int> v; v.append(1);", IDENTITY),
        ("cout << n.size();", IDENTITY),
        ("std::split(n);", IDENTITY),
        ("BigInteger b;", IDENTITY),
        ("auto p = new ListNode(1);", IDENTITY),
        ("boost::format f;", IDENTITY),
        ("int helper(int); cout << helper(n);", IDENTITY),
        ("#include <bigint>", EXTERNAL),
        ('#include "solution.h"', EXTERNAL),
        ("static int t[1LL << 40][1LL << 40];", PHYSICAL),
        ("constexpr int big = INT_MAX + 1;", BOUNDARY),
        ("cout << n);", None),
        ("int n = 2;", None),
        ("auto &amp; m = n;", None),
        ("#error x was not declared in this scope", None),
        ('static_assert(sizeof(n) == 1, "no match");', None),
    ],
)
def test_compile_errors(box, statement, expected):
    result = run(box, statement)
    assert (result.verdict, label(result), result.error.line) == ("compile_error", expected, 4)


@pytest.mark.parametrize(
    "source",
    ['#line 1 " a:b"\nint main() { ) }', 'int main() { asm("nonsense"); }', "#error internal compiler error"],
)
def test_odd_compile_errors_are_still_the_programs(box, source):
    assert box.run(source, language="cpp", tests=[{"input": ""}]).verdict == "compile_error"


def test_the_first_error_decides_even_when_later_ones_flood_the_messages(box):
    flood = "vector<map<string, set<string>>> v; cout << v; cout << v << 1; "
    result = run(box, f"cout << missing;\n{flood}")
    assert (label(result), result.error.line) == (IDENTITY, 4)


@pytest.mark.parametrize(
    ("statement", "name", "expected"),
    [
        ('cout << stoi("x");', "std::invalid_argument", DATA),
        ("optional<int> o; cout << o.value();", "std::bad_optional_access", DATA),
        ("any a = n; any_cast<string>(a);", "std::bad_any_cast", DATA),
        ("variant<int, char> v = n; get<char>(v);", "std::bad_variant_access", DATA),
        ("function<void()> f; f();", "std::bad_function_call", DATA),
        ('string s(getenv("UNSET"));', "std::logic_error", DATA),
        ("vector<int> v(n); cout << v.at(1);", "std::out_of_range", ACCESS),
        ("map<int, int> m; cout << m.at(n);", "std::out_of_range", ACCESS),
        ('cout << string("a").substr(n + 2);', "std::out_of_range", ACCESS),
        ("thread([&] { vector<int>(n).at(1); }).join();", "std::out_of_range", ACCESS),
        ('struct E : out_of_range { E() : out_of_range("e") {} }; throw E();', "main::E", ACCESS),
        ('filesystem::file_size("absent");', "std::filesystem::filesystem_error", EXTERNAL),
        ("vector<int> v(n - 1); cout << v[0];", "std::length_error", PHYSICAL),
        ('cout << stoll("99999999999999999999");', "std::out_of_range", BOUNDARY),
        ("cout << bitset<99>().set().to_ulong();", "std::overflow_error", BOUNDARY),
        ('throw runtime_error("std::out_of_range \\"\\n\\xff");', "std::runtime_error", None),
        ("throw 3;", "int", None),
        ("try { throw 3; }\ncatch (...) { throw; }", "int", None),
        ("assert(n == 1);", "assertion failed", None),
        ("abort();", "abort", None),
    ],
)
def test_runtime_errors(box, statement, name, expected):
    result = run(box, statement)
    assert (result.verdict, label(result)) == ("runtime_error", expected)
    assert (result.error.name, result.error.line) == (name, 4)


def test_the_usual_text_still_reaches_stderr(box):
    result = run(box, 'throw runtime_error("why");')
    assert result.error.message == "why"
    assert "instance of 'std::runtime_error'\n  what():  why" in result.tests[0].stderr


def test_a_failed_allocation_is_the_memory_limit(box):
    result = run(box, "vector<char> v((1LL << 50) + n); cout << v[n];")
    assert (result.verdict, label(result)) == ("memory_limit", PHYSICAL)


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("cout << 7 / n;", DATA),
        ("int *volatile p = new int; delete p; delete p;", ACCESS),
        ('cerr << "double free or corruption (out)\\n"; abort();', None),
        ("exit(3);", None),
    ],
)
def test_deaths_without_an_exception(box, statement, expected):
    result = run(box, statement)
    assert (result.verdict, label(result)) == ("runtime_error", expected)


def test_junk_on_the_report_descriptor_is_ignored(box):
    junk = r"{\"kind\":\"abort\",\"stack\":[-1,\"x\"]}\n{\"kind\":7}\n{\"kind\":\"exception\"}\n{{\n"
    result = run(box, f'dprintf(3, "{junk}");')
    assert (result.verdict, label(result)) == ("wrong_answer", "logic_deviation")


def diagnose(box, header, statement):
    """As `run`, but with one small header, since sanitized builds are slow."""
    source = f"#include <cstdio>\n#include <{header}>\nint main() {{ int n = getchar() - 48;\n{statement}\n}}"
    return box.run(source, language="cpp", tests=[{"input": "0", "output": "right"}], diagnose=True)


@pytest.mark.parametrize(
    ("header", "statement", "expected"),
    [
        ("cstdio", "putchar((n + 100000) * (n + 300000));", BOUNDARY),
        ("cstdio", "putchar(1 << (n + 40));", BOUNDARY),
        ("vector", "std::vector<int> v(3); putchar(v[n + 3]);", ACCESS),
        ("cstdio", "int a[3] = {1, 2, n}; putchar(a[n + 3]);", ACCESS),
        ("cstdio", "int *a = new int[n + 3]; putchar(a[n + 3]);", ACCESS),
        ("cstdio", "int *volatile p = nullptr; putchar(*p);", DATA),
        ("optional", "std::optional<int> o; if (n) o = 1; putchar(*o);", DATA),
        ("cstdio", "putchar(7 / n);", DATA),
        ("cstdio", "putchar([](int k) -> int { if (k) return 1; }(n));", "logic_deviation"),
        (
            "cstdio",
            "static int (*volatile f)(int) = [](int k) { return f(k) + 1; }; putchar(f(n));",
            PHYSICAL,
        ),
    ],
)
def test_diagnosis_finds_the_cause(box, header, statement, expected):
    result = diagnose(box, header, statement)
    assert (label(result), result.hallucination.basis, result.error.line) == (expected, "diagnosis", 4)


def test_diagnosis_believes_no_printed_report_and_ignores_leaks(box):
    statement = (
        'int *volatile p = new int; fputs("main.cpp:4:1: runtime error: signed integer overflow", stderr);'
    )
    result = diagnose(box, "cstdio", statement)
    assert (result.verdict, label(result)) == ("wrong_answer", "logic_deviation")
