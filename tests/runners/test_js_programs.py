import json

import pytest

from halubox import Sandbox

READLINE = "require('readline').createInterface({ input: process.stdin, output: process.stdout })"


def run(box, source, output="3", **limits):
    return box.run(source, language="js", tests=[{"input": "3\n", "output": output}], limits=limits)


def write_package(folder, name, files):
    (folder / name).mkdir(parents=True, exist_ok=True)
    for file, text in files.items():
        (folder / name / file).write_text(text)


@pytest.mark.parametrize(
    "source",
    [
        "console.log(require('fs').readFileSync('/dev/stdin', 'utf8'))",
        f"{READLINE}.on('line', console.log)",
        "process.stdin.pipe(process.stdout)",
        "process.stdout.end('3')",
        "process.stdout.write('33', 'hex', () => process.exit())",
        "if (require.main === module && process.argv[1] === __filename) console.log(process.argv.length + 1)",
        "// import and export in a comment\nsloppy = 3; console.log(sloppy); return;",
        "#!/usr/bin/env node\nconsole.log(await 3)",
        "for await (const chunk of process.stdin) console.log(`${chunk}`)",
        "const module = 3; console.log(module)",
        "import url from 'url'; if (process.argv[1] === url.fileURLToPath(import.meta.url)) console.log(3)",
        "import('node:os').then(() => console.log(3))",
        "const f = (n) => (n ? f(n - 1) + 1 : 0); console.log(f(300000) / 1e5)",
        "const t = require('worker_threads'); t.isMainThread ? new t.Worker(__filename) : console.log(3)",
        "process.send ? console.log(3) : require('child_process').fork(__filename)",
        "console.log(require('crypto').createHash('md5').update('').digest('hex').length - 29)",
    ],
)
def test_programs_run_as_on_plain_node(box, source):
    result = run(box, source)
    assert (result.verdict, result.tests[0].stderr) == ("passed", "")


@pytest.mark.parametrize("write", ["console.log", "process.stdout.write"])
def test_exit_does_not_cut_the_output(box, write):
    source = f"{write}('é '.repeat(400000)); console.log('end'); process.exit(0);"
    assert run(box, source, "é " * 400000 + "end").verdict == "passed"


def test_the_stack_follows_its_limit(box):
    result = run(box, "const f = (n) => (n ? f(n - 1) + 1 : 0); console.log(f(300000) / 1e5)", stack=2)
    assert (result.verdict, result.error.name) == ("runtime_error", "RangeError")


def test_garbage_does_not_count_as_memory(box):
    source = """
        const kept = Array.from({ length: 50 }, () => new Array(1e5).fill(1));
        for (let i = 0; i < 600; i++) kept[i % 50] = new Array(1e5).fill(3);
        console.log(kept[0][0]);
    """
    assert run(box, source, memory=160, time=10).verdict == "passed"


def test_the_threads_of_node_are_not_the_programs(box):
    source = "require('fs').promises.readFile('/dev/stdin', 'utf8').then(console.log)"
    assert run(box, source, processes=1).verdict == "passed"


@pytest.mark.parametrize("folder_name", ["node_modules", "packages"])
def test_libraries_load_from_both_kinds_of_module(tmp_path, folder_name):
    folder = tmp_path / folder_name
    write_package(folder, "old", {"index.js": "exports.three = 3;"})
    manifest = json.dumps({"name": "@new/only", "type": "module", "exports": {"import": "./a.js"}})
    write_package(folder, "@new/only", {"package.json": manifest, "a.js": "export { three } from 'old';"})
    sources = [
        "console.log(require('old').three)",
        "import old from 'old'; console.log(old.three)",
        "import { three } from '@new/only'; console.log(three)",
        "import('@new/only').then(({ three }) => console.log(three))",
    ]
    with Sandbox(workers=1, runners={"js": {"libraries": [str(folder)]}}) as box:
        assert [run(box, source).verdict for source in sources] == ["passed"] * len(sources)


def test_a_library_is_cached_and_may_still_change(tmp_path, monkeypatch):
    monkeypatch.setenv("HALUBOX_CACHE", str(tmp_path / "cache"))
    folder = tmp_path / "node_modules"
    files = {"index.js": "exports.n = require('./n');", "n.js": "module.exports = '→3'[1];"}
    write_package(folder, "counted", files)
    source = "console.log(require('counted').n)"
    with Sandbox(workers=1, runners={"js": {"libraries": [str(folder)]}}) as box:
        assert {run(box, f"{source} // {use}").verdict for use in range(10)} == {"passed"}
        assert len(list((tmp_path / "cache").rglob("*.code"))) == 2
        write_package(folder, "counted", {"n.js": "module.exports = '→4'[1];"})
        assert run(box, source, "4").verdict == "passed"


def test_flags_reach_node():
    with Sandbox(workers=1, runners={"js": {"flags": ["--expose-gc"]}}) as box:
        assert run(box, "console.log(typeof gc)", "function").verdict == "passed"


@pytest.mark.parametrize("toolchain", [{"flags": ["--no-such-flag"]}, {"executable": "/bin/false"}])
def test_a_broken_toolchain_is_not_the_programs_fault(toolchain):
    with Sandbox(workers=1, runners={"js": toolchain}) as box:
        result = run(box, "console.log(3)")
    assert result.verdict == "sandbox_error"
    assert "runners.js" in result.error.message
