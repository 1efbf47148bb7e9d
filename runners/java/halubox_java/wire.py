"""The messages of the resident compiler. See shims/CompileServer.java and shims/Reply.java."""


def request(text: str, source_lines: int) -> bytes:
    return source_lines.to_bytes(4) + text.encode(errors="replace")


def read_reply(reply: bytes) -> tuple[dict[str, str], dict[str, bytes]]:
    """The facts by name, and the class files by path."""
    fields = []
    at = 0
    while at < len(reply):
        end = at + 4 + int.from_bytes(reply[at : at + 4])
        fields.append(reply[at + 4 : end])
        at = end
    facts, classes = {}, {}
    for key, value in zip(fields[::2], fields[1::2], strict=True):
        name = key.decode()
        if name.endswith(".class"):
            classes[name] = value
        else:
            facts[name] = value.decode()
    return facts, classes
