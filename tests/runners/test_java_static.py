"""What the static check finds in Java."""

import pytest

from static_checks import static_findings


def found(box, text, **where):
    return [
        (f.line, f.rule, f.subcategory, f.suggestion) for f in static_findings(box, "java", text, **where)
    ]


def test_every_distinct_fault_is_found(box):
    text = """import java.util.*;
import java.util.HashMapp;
import java.utils.Deque;
class Sums {
    int total(List<Integer> list, int counter) {
        Math.sqroot(5);
        list.length();
        Sytem.out.println(1);
        ArrayLst<String> names = new ArrayLst<>();
        int text = "one";
        totl(list, 1);
        list.forEach(System.out::printn);
        return countr;
    }
}
"""
    assert found(box, text) == [
        (2, "missing-member", "external_source", "HashMap"),
        (3, "missing-module", "external_source", "java.util"),
        (6, "missing-member", "identity", "sqrt"),
        (7, "missing-member", "identity", None),
        (8, "undefined-name", "identity", "System"),
        (9, "undefined-name", "identity", "ArrayList"),
        (10, "compile", "data_compliance", None),
        (11, "undefined-name", "identity", "total"),
        (12, "missing-member", "identity", "println"),
        (13, "undefined-name", "identity", "counter"),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("import static java.lang.Math.sqroot;\n", [(1, "missing-member", "external_source", "sqrt")]),
        ("package a.b;\npublic class Any { int one() { return 1; } }\n", []),
        ("class A {\n int f() { return (1 + ; }}}\n int g( {\n", [(2, "syntax", None, None)]),
        ("class A {\n int f() { int n; return n; }\n}\n", [(2, "compile", "identity", None)]),
    ],
)
def test_syntax_and_flow(box, text, expected):
    assert found(box, text) == expected


def test_an_absent_library_is_reported_once(box):
    text = """import org.fast.Matrix;
import org.quick.*;
class Grid extends Matrix {
    @Override public int rank() { return rows() + Tensor.of(new Matrix()).size; }
}
"""
    findings = static_findings(box, "java", text)
    assert [(f.line, f.subcategory) for f in findings] == [(1, "external_source"), (2, "external_source")]
    assert "not installed here" in findings[0].message


def test_the_projects_classes_resolve_and_keep_their_own_errors(box, tmp_path):
    files = {
        "src/geo/Shape.java": "package geo;\npublic class Shape extends Base { int f() { return nope; } }\n",
        "src/geo/Base.java": "package geo;\npublic class Base { public int area() { return 1; } }\n",
        "src/idle/Unused.java": "package idle;\npublic class Unused {}\n",
        "src/app/Tools.java": "package app;\npublic class Tools {}\nclass Helper { static int one; }\n",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    text = """package app;
import geo.Shape;
import idle.*;
class App {
    int f(Tools tools) { return new Shape().area() + Helper.one; }
    int g() { return new Shape().areas(); }
}
"""
    assert found(box, text, root=tmp_path, path="src/app/App.java") == [
        (6, "missing-member", "identity", "area")
    ]
