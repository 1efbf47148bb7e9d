"""JavaScript's part in fuzzing: it records the calls that tests make."""

from halubox.syntax import CALL_MARK
from halubox_common.recording import TreeRewriter

_RECORDER = """
function haluboxRecorded(...args) {
  let text = "";
  try {
    text = JSON.stringify(args, (_, value) => {
      if (typeof value === "function" || value instanceof Map || value instanceof Set) throw value;
      return value;
    });
  } catch {}
  const value = %s(...args);
  process.stdout.write("\\n%s" + text + "\\n");
  return value;
}
"""
# A module has no `require`, and a script no `await`, so each needs its own way to read a file.
_ARGUMENT = 'process.argv[2] = {fs}.readFileSync("/dev/stdin", "utf8").trim(); '


class JavaScriptRewriter(TreeRewriter):
    def recording(self, source: str, tests: str, name: str) -> tuple[str, str]:
        return source, self.renamed(tests, name, "haluboxRecorded") + _RECORDER % (name, CALL_MARK)

    def with_argument(self, source: str) -> str:
        parts = self.syntax.parts(source)
        is_module = any(part.kind == "import" or source.startswith("export", part.start) for part in parts)
        statement = _ARGUMENT.format(fs='(await import("node:fs"))' if is_module else 'require("node:fs")')
        # "use strict" only counts as the first statement.
        start = next((part.start for part in parts if source[part.start] not in "'\""), 0)
        return source[:start] + statement + source[start:]
