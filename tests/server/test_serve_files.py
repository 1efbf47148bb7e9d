"""`files` and `fetch_files` work, and stay inside the scratch folder."""

import base64
import os
import random

import pytest

from halubox.model.errors import InputError
from halubox.validation.files import parse_path as plain_path


def packed(files):
    return {name: base64.b64encode(data).decode() for name, data in files.items()}


def test_files_go_in_and_come_back(server):
    data = bytes(range(256))
    files = packed({"./in/deep/data": data, "helper.py": b"N = 3", "main.py": b"mine"})
    code = """import helper, os
os.mkdir("out")
open("out/copy", "wb").write(open("in/deep/data", "rb").read() * helper.N)
open("listing", "w").write(" ".join(sorted(set(os.listdir()) - {"__pycache__"})))
"""
    response = server.run_code(
        code,
        files=files | {"null": None, "IGNORE_THIS_FILE": "?"},
        fetch_files=["./listing", "out", "missing", "main.py"],
    )
    assert response["status"] == "Success"
    assert response["files"] == packed(
        {"./listing": b"helper.py in listing main.py out", "out/copy": data * 3, "main.py": b"mine"}
    )


def test_the_next_request_sees_none_of_them(server):
    for _ in range(3):
        server.run_code("import secret", files=packed({"secret.py": b""}))
        code = "import os; print(os.listdir(), os.listdir(os.path.dirname(__file__)))"
        assert server.run_code(code)["run_result"]["stdout"] == "[] ['main.py']\n"


def test_a_header_is_part_of_the_build(server):
    for status in (0, 5):
        files = packed({"status.h": b"#define STATUS %d" % status, "main/clash": b""})
        response = server.run_code(
            '#include "status.h"\nint main() { return STATUS; }', language="cpp", files=files
        )
        assert response["run_result"]["return_code"] == status


def test_files_come_back_from_a_failed_run(server):
    response = server.run_code("open('log', 'w').write('so far'); 1 / 0", fetch_files=["log"])
    assert (response["status"], response["files"]) == ("Failed", packed({"log": b"so far"}))


def test_links_and_pipes_are_not_fetched(server, tmp_path):
    (tmp_path / "private").write_text("the host's")
    code = f"""import os
os.symlink({str(tmp_path / "private")!r}, "file")
os.symlink({str(tmp_path)!r}, "folder")
os.symlink(__file__, "source")
os.symlink(os.path.dirname(__file__), "job")
os.mkfifo("pipe")
open("plain", "w").close()
"""
    names = ["file", "folder", "folder/private", "source", "job", "job/main.py", "pipe", "plain"]
    response = server.run_code(code, fetch_files=names)
    assert (response["status"], response["files"]) == ("Success", {"plain": ""})


@pytest.mark.parametrize(
    "name",
    ["/absolute", "../up", "a/../../up", "a\0b", "", ".", "é" * 128, "a/" * 40 + "b", "\ud800"],
    ids=ascii,
)
def test_a_bad_name_is_refused(server, name):
    for field, value in (("files", {name: ""}), ("fetch_files", [name])):
        reply = server.post("/run_code", {"code": "", field: value})
        assert (reply.status_code, field in reply.json()["detail"]) == (422, True)


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ({"a": "", "a/b": ""}, "both a file and a folder"),
        ({"a": "", "./a": ""}, "given already"),
        ({"a/": ""}, "names a folder"),
        ({"a": "not*base64"}, "not base64"),
        ({"a": "é"}, "not base64"),
        ({f"{n}/a": "" for n in range(1001)}, "1,000 at most"),
    ],
)
def test_bad_files_are_refused(server, files, complaint):
    reply = server.post("/run_code", {"code": "", "files": files})
    assert reply.status_code == 422
    assert reply.json()["detail"].startswith("files: ")
    assert complaint in reply.json()["detail"]


def test_as_many_files_as_allowed_fit(server):
    files = packed({str(n): b"x" for n in range(1000)})
    assert server.run_code("", files=files, fetch_files=list(files))["files"] == files


def test_no_accepted_path_leaves_the_folder():
    chance, accepted = random.Random(6), 0
    for _ in range(5000):
        name = "".join(chance.choices(["/", "/", ".", "..", "a", "\0", "\\", " "], k=chance.randint(0, 7)))
        try:
            path = plain_path(name, "files")
        except InputError:
            continue
        accepted += 1
        assert os.path.normpath(os.path.join("/scratch", name)) == f"/scratch/{path}"
    assert accepted > 500
