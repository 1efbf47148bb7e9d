"""The tests of one Java job may share a JVM. Each keeps its limits, and nothing passes to the next."""

import pytest

from halubox.core.cells import Cells

TESTS = [{"input": f"{n}\n", "output": f"{n}\n"} for n in range(3)]


def program(body):
    return f"""import java.io.*; import java.util.*;
public class Main {{
  static int count;
  static List<long[]> kept = new ArrayList<>();
  public static void main(String[] args) throws Exception {{
    int n = new Scanner(System.in).nextInt();
    {body}
  }}
}}"""


@pytest.fixture
def answers(monkeypatch):
    """The stdout of each test that a shared JVM answered."""
    answered, run = [], Cells.run

    async def watched(self, job_number, batch):
        outcomes = await run(self, job_number, batch)
        answered.extend(each.stdout for each in outcomes if batch["serial"] and each.exit_code == 0)
        return outcomes

    monkeypatch.setattr(Cells, "run", watched)
    return answered


def verdicts(cell, body, **limits):
    result = cell.run(program(body), "java", TESTS, limits={"time": 10} | limits, fail_fast=False)
    return [test.verdict for test in result.tests]


@pytest.mark.parametrize(
    "body",
    [
        "System.out.println(n + count++); System.out.close(); System.in.close(); System.err.close();",
        "System.out.println(n); try { System.exit(0); } finally { System.out.println(9); }",
        'new Thread(null, () -> System.out.println(n), "big", 1 << 26).start();',
    ],
)
def test_each_test_starts_afresh_in_the_shared_jvm(cell, answers, body):
    assert verdicts(cell, body) == ["passed"] * 3
    assert answers == [b"0\n", b"1\n", b"2\n"]


@pytest.mark.parametrize(
    "leave",
    [
        'if (!new File("left").createNewFile()) n = 9;',
        'if (System.setProperty("left", "1") != null) n = 9;',
        "if (Locale.getDefault() == Locale.FRANCE) n = 9; Locale.setDefault(Locale.FRANCE);",
        "Thread t = new Thread(() -> { try { Thread.sleep(9000); } catch (Exception e) {} });"
        " t.setDaemon(true); t.start();",
    ],
)
def test_what_would_outlast_a_test_ends_the_sharing(cell, answers, leave):
    assert verdicts(cell, f"{leave} System.out.println(n);") == ["passed"] * 3
    assert not answers


def test_a_program_cannot_write_an_answer_itself(cell, answers):
    forged = "new byte[] {0, 0, 0, 6, 0, 0, 0, 2, (byte) ('0' + n), 10}"
    assert set(verdicts(cell, f"new FileOutputStream(FileDescriptor.out).write({forged});")) == {
        "wrong_answer"
    }
    assert not answers


@pytest.mark.parametrize(
    ("misdeed", "limits", "verdict"),
    [
        ("Thread.sleep(20_000);", {"wall": 2}, "time_limit"),
        ("for (int i = 0; i < 400; i++) kept.add(new long[1 << 17]);", {"memory": 128}, "memory_limit"),
        ('System.out.print(" ".repeat(1 << 18));', {"output": "64KiB"}, "output_limit"),
        ("{ System.out.println(n); System.exit(3); }", {}, "runtime_error"),
    ],
)
def test_limits_and_failures_hold_for_each_test(cell, answers, misdeed, limits, verdict):
    body = f"if (n == 1) {misdeed} System.out.println(n);"
    assert verdicts(cell, body, **limits) == ["passed", verdict, "passed"]
    assert answers[0] == b"0\n"
