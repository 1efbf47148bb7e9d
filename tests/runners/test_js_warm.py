"""A fork of a warm Node gives what a new Node gives."""

import pytest

from halubox import Sandbox
from warm_node import IS_FORK, warm_up

MARK = f"require('fs').writeSync(2, String({IS_FORK}));\n"
# Each passes with the output 42, and in a fork.
PASSING = {
    "state": "globalThis.n = (globalThis.n ?? 41) + 1; console.log(n);",
    "exit": "console.log(42); process.exit(0); console.log(1);",
    "closed streams": "console.log(42); for (const fd of [0, 1, 2]) require('fs').closeSync(fd);",
    "ended stream": "process.stdout.end('42');",
    "garbage": "let kept = []; for (let n = 0; n < 3e6; n++) kept[n % 2e5] = { n: [n] }; console.log(42);",
    "timers": "setTimeout(() => setImmediate(() => console.log(42)), 20);",
    "left timer": "setInterval(() => {}, 5).unref(); console.log(42);",
    "readline": "require('readline').createInterface({ input: process.stdin }).on('line', console.log);",
    "file threads": "require('fs').promises.readFile('/dev/stdin', 'utf8').then(console.log);",
    "beforeExit": "process.once('beforeExit', () => setTimeout(console.log, 1, 42));",
    "exit listener": "process.exitCode = 3; process.on('exit', () => {"
    " console.log(42); process.exitCode = 0; });",
    "handled": "process.on('uncaughtException', () => console.log(42)); null.x;",
    "signal": "const t = setTimeout(() => {}, 2000); process.on('SIGUSR2', () => {"
    " console.log(42); clearTimeout(t); }); process.kill(process.pid, 'SIGUSR2');",
    "folder": "require('fs').writeFileSync(require('path').resolve('a'), '42');"
    " console.log(require('fs').readFileSync('a', 'utf8'));",
    "immediate": "setImmediate(() => setImmediate(console.log, 42));",
    "main": "if (require.main === module && process.argv.length === 2) console.log(42);",
    "deep": "const down = (n) => (n ? down(n - 1) + 0 : 42); console.log(down(20000));",
}
OTHERS = {
    "worker": "new (require('worker_threads').Worker)('console.log(42)', { eval: true });",
    "wasm": "console.log(42); WebAssembly.compile(Buffer.from('AGFzbQEAAAA', 'base64')).then(() => x);",
    "status": "console.log(42); process.exitCode = 3;",
    "late error": "console.log(42); setTimeout(() => null.x);",
    "rejection": "console.log(42); Promise.reject(new RangeError('x'));",
    "listener throws": "console.log(42); process.on('exit', () => nope);",
    "never settles": "console.log(42); await new Promise(() => {});",
    "heap": "const kept = []; for (let n = 0; n < 6e6; n++) kept.push({ n: [n] }); console.log(42);",
    "recursion": "const down = () => down() + 1; down();",
    "hidden import": "console.log(readline.x ?? 42);",
}
TESTS = [{"input": "42\n", "output": "42"}] * 2
# Filling the heap takes seconds on a slow machine.
AMPLE = {"time": 30}


def sandbox(request, **choices):
    executables = dict(choice.split("=", 1) for choice in request.config.getoption("--runner"))
    isolation = request.config.getoption("--isolation") or "auto"
    return Sandbox(1, isolation, runners={"js": {"executable": executables.get("js"), **choices}})


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("node_modules")
    folder.chmod(0o755)
    (folder / "counter.js").write_text("let n = 0; exports.next = () => ++n; exports.loaded = Date.now();")
    (folder / "dice.js").write_text("exports.roll = Math.random();")
    (folder / "patch.js").write_text("Array.prototype.patched = true;")
    return str(folder)


@pytest.fixture(scope="module")
def warm(request, library):
    with sandbox(request, libraries=[library]) as box:
        warm_up(box)
        yield box


@pytest.fixture(scope="module")
def plain(request):
    with sandbox(request, warm=False) as box:
        yield box


def summary(result):
    return [(test.verdict, test.error, test.hallucination, test.stdout) for test in result.tests]


@pytest.mark.parametrize("source", PASSING.values(), ids=PASSING)
def test_a_fork_passes_what_a_new_node_passes(warm, plain, source):
    forked, new = (box.run(MARK + source, "js", TESTS, limits=AMPLE) for box in (warm, plain))
    assert (forked.verdict, summary(forked)) == ("passed", summary(new))
    assert [test.stderr for test in (*forked.tests, *new.tests)] == ["true", "true", "false", "false"]


@pytest.mark.parametrize("source", OTHERS.values(), ids=OTHERS)
def test_other_verdicts_and_labels_agree(warm, plain, source):
    forked, new = (box.run(source, "js", TESTS[:1], limits=AMPLE) for box in (warm, plain))
    assert (forked.verdict, forked.hallucination) == (new.verdict, new.hallucination)
    assert (forked.verdict == "passed") == ("Worker" in source)


def test_modules_calls_and_code_tests_run_in_a_fork(warm):
    tests = [{"call": "f", "args": [], "returns": True}, {"code": "if (!f()) throw 1;"}]
    for head in ("", "await null; export "):
        assert warm.run(f"{head}const f = () => {IS_FORK};", "js", tests).passed == 2


def test_a_pass_near_the_memory_limit_is_settled_in_a_new_node(warm):
    warm_up(warm, memory=200)
    source = f"const kept = Buffer.alloc(+require('fs').readFileSync(0) << 20, 1); console.log({IS_FORK});"
    result = warm.run(source, "js", [{"input": "50"}, {"input": "140"}], limits={"memory": 200})
    assert [(test.verdict, test.stdout) for test in result.tests] == [
        ("passed", "true\n"),
        ("passed", "false\n"),
    ]


def printed(box, head, shown):
    warm_up(box, head)
    result = box.run(f"{head}\nconsole.log({IS_FORK} && {shown});", "js", [{"input": ""}] * 3)
    return [test.stdout.strip() for test in result.tests]


def test_a_library_is_loaded_once_and_keeps_no_state(warm):
    lines = printed(warm, "const counter = require('counter');", "`${counter.next()} ${counter.loaded}`")
    assert len(set(lines)) == 1 and lines[0].startswith("1 ")


def test_a_library_that_draws_or_patches_is_loaded_by_each_test(warm):
    assert len(set(printed(warm, "const dice = require('dice');", "dice.roll"))) == 3
    assert printed(warm, "if (false) require('patch');", "[].patched") == ["undefined"] * 3


def test_without_a_compiler_every_test_starts_plainly(request, monkeypatch, tmp_path):
    monkeypatch.setenv("HALUBOX_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("halubox_js.forks.COMPILERS", ())
    with sandbox(request) as box:
        results = [
            box.run(f"console.log({IS_FORK})", "js", [{"input": "", "output": "false"}]) for _ in range(7)
        ]
    assert {result.verdict for result in results} == {"passed"}
