"""Playwright cannot drive Debian's Firefox, so this speaks WebDriver BiDi to it."""

import itertools
import json
import os
import re
import shutil
import subprocess

import pytest

from halubox.report import write_report

STEPS = """(async () => {
  const texts = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent);
  const language = document.querySelector("[name=language]");
  const view = () => [language.value, texts("summary strong"), texts("details[open] pre")];
  while (document.querySelector("[aria-busy=true]")) await new Promise((go) => setTimeout(go, 10));
  const views = [view()];
  language.value = "cpp";
  language.dispatchEvent(new Event("change"));
  document.querySelector("summary").click();
  views.push(view());
  await new Promise((go) => { addEventListener("popstate", go); history.go(-2); });
  return JSON.stringify([...views, view()]);
})()"""


@pytest.fixture
def firefox(tmp_path):
    """Sends a command, and gives its result."""
    program = shutil.which("firefox-esr")
    if program is None:
        pytest.skip("firefox-esr is not on PATH")
    client = pytest.importorskip("websockets.sync.client", reason="websockets is not installed")
    command = [program, "--headless", "--profile", tmp_path, "--remote-debugging-port", "0"]
    environment = os.environ | {"HOME": str(tmp_path)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
            with client.connect(f"{address}/session", open_timeout=120) as socket:
                numbers = itertools.count(1)

                def send(method, **params):
                    socket.send(json.dumps({"id": next(numbers), "method": method, "params": params}))
                    answer = json.loads(socket.recv(120))
                    assert answer["type"] == "success", answer
                    return answer["result"]

                send("session.new", capabilities={})
                yield send
        finally:
            process.terminate()


def test_the_list_follows_its_address(firefox, make_run, sample, tmp_path):
    rows = [
        sample("a", "runtime_error", "identity", source="first"),
        sample("b", "compile_error", "identity", "cpp", source="second"),
        sample("c", "wrong_answer", "logic_deviation", source="third"),
    ]
    write_report([make_run("model", rows)], tmp_path / "report.html")
    tab = firefox("browsingContext.create", type="tab")
    url = (tmp_path / "report.html").as_uri() + "#failures?label=identity&open=a%3A0"
    firefox("browsingContext.navigate", **tab, url=url, wait="complete")
    done = firefox("script.evaluate", expression=STEPS, target=tab, awaitPromise=True)
    sent = ["", ["a", "b"], ["first"]]
    assert json.loads(done["result"]["value"]) == [sent, ["cpp", ["b"], ["second"]], sent]
