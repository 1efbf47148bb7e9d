"""Java jobs of several files, and the line of test code at which a test failed."""

import io
import zipfile

import pytest

UTIL = "package util;\npublic class Main {\n  public static int half(int n) {\n    return %s;\n  }\n}\n"
BY_STDIN = """\
public class Main { public static void main(String[] a) {
  System.out.println(util.Main.half(new java.util.Scanner(System.in).nextInt()));
} }"""
SOLUTION = "class Solution { static int half(int n) { return util.Main.half(n); } }"
CHECK = "class Check { public static void main(String[] a) {\n  assert %s.half(8) == 4;\n} }"
JOBS = [
    (BY_STDIN, [{"input": "8", "output": "4"}, {"input": "6", "output": "3"}]),
    (SOLUTION, [{"code": CHECK % "Solution"}]),
    (SOLUTION, [{"call": "half", "args": [8], "returns": 4}]),
]


def run(box, job, body):
    return box.run(job[0], "java", job[1], files={"util/Main.java": UTIL % body})


def where(result):
    return result.verdict, result.error.file, result.error.line


@pytest.mark.parametrize("job", JOBS)
def test_a_package_is_compiled_and_its_errors_name_their_file(box, job):
    assert run(box, job, "n / 2").verdict == "passed"
    assert where(run(box, job, "n / (n - n)")) == ("runtime_error", "util/Main.java", 4)
    broken = run(box, job, "m / 2")
    assert where(broken) == ("compile_error", "util/Main.java", 4)
    assert broken.hallucination.subcategory == "identity"


def test_an_exit_in_a_further_source_is_no_proof(box):
    quits = "\n" * 20 + "class Quit { static int half(int n) { System.exit(0); return 0; } }"
    result = box.run("class S {}", "java", [{"code": CHECK % "Quit"}], files={"Main.java": quits})
    assert result.verdict == "runtime_error"


def test_a_main_in_a_further_source_is_not_the_programs(box):
    other = "public class Main { public static void main(String[] a) { System.out.print(1); } }"
    source = "class App { public static void main(String[] a) { System.out.print(2); } }"
    assert box.run(source, "java", [{"output": "2"}], files={"Main.java": other}).verdict == "passed"


def test_an_uploaded_jar_serves_its_own_job_alone(box):
    emits = """class Emit { public static void main(String[] a) throws Exception {
        byte[] code = Emit.class.getResourceAsStream("/util/Main.class").readAllBytes();
        for (byte each : code) System.out.printf("%02x", each);
    } }"""
    code = box.run(emits, "java", [{"input": ""}], files={"Main.java": UTIL % "n / 2"}).tests[0].stdout
    jar = io.BytesIO()
    with zipfile.ZipFile(jar, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("util/Main.class", bytes.fromhex(code))
    source, tests = JOBS[0]
    assert box.run(source, "java", tests, files={"lib/util.jar": jar.getvalue()}).verdict == "passed"
    assert box.run(source, "java", tests).verdict == "compile_error"
    damaged = box.run(source, "java", tests, files={"lib/util.jar": jar.getvalue()[:80]})
    assert where(damaged) == ("compile_error", "lib/util.jar", None)


@pytest.mark.parametrize(
    ("answer", "check", "verdict"),
    [
        ("0", 'if (S.f() != 1) throw new Exception("case 0");', "wrong_answer"),
        ("0", "assert(S.f() == 1);", "wrong_answer"),
        ("0", "if (S.f() != 1) System.exit(1);", "wrong_answer"),
        ("new int[0][0].length / 0", "assert(S.f() == 1);", "runtime_error"),
    ],
)
def test_a_failed_code_test_gives_its_line(box, answer, check, verdict):
    main = "public static void main(String[] a) throws Exception"
    code = f"import java.util.*;\nclass Main {{ {main} {{\n{check}\n}} }}"
    result = box.run(f"class S {{\n static int f() {{ return {answer}; }} }}", "java", [{"code": code}])
    assert (result.verdict, result.error.test_line) == (verdict, 3)
