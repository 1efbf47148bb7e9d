"""`sandbox serve`"""

from collections.abc import Mapping
from typing import Any

import click

from halubox.cli import options
from halubox.model.errors import InputError
from halubox.server.caps import CAPPED, Caps, flag_of
from halubox.validation.jobs import parse_limits

_DEFAULTS = Caps()
_UNITS = {"time": "SECONDS", "wall": "SECONDS", "compile_time": "SECONDS", "processes": "N"}


def _cap_options(function: options.F) -> options.F:
    for key in reversed(CAPPED):
        text = f"Cap on limits.{key}.  [default: {getattr(_DEFAULTS.limits, key):g}]"
        function = click.option(flag_of(key), metavar=_UNITS.get(key, "MIB"), help=text)(function)
    return function


def _caps(flags: Mapping[str, Any]) -> Caps:
    limits = _DEFAULTS.limits
    for key in CAPPED:
        try:
            limits = parse_limits({key: flags[f"max_{key}"]}, limits)
        except InputError as error:
            raise InputError(str(error).replace(f"limits.{key}", flag_of(key), 1)) from None
    return Caps(limits, flags["max_tests"], flags["max_body"])


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="Beyond loopback it needs a token.")
@options.number("--port", click.IntRange(0, 65535), 8080, "0 takes a free one.", "PORT")
@click.option("--token", envvar="HALUBOX_TOKEN", show_envvar=True, help="Clients send it as a bearer token.")
@click.option("--no-auth", is_flag=True, help="Serve beyond loopback with no token.")
@options.sandbox_options
@options.number("--queue", click.IntRange(0, 1 << 20), 1024, "Requests that may wait for a worker.")
@options.number(
    "--queue-wait", options.Number(0.01, 86400), 15, "Until a waiting /run_code gets 504.", "SECONDS"
)
@options.number("--drain", options.Number(0, 86400), 25, "For requests under way, after SIGTERM.", "SECONDS")
@click.option(
    "--max-sessions",
    type=click.IntRange(0, 1 << 20),
    metavar="N",
    help="That may be open.  [default: by the host's memory]",
)
@options.number("--session-idle", options.Number(0.01, 1e7), 600, "Until an unused session ends.", "SECONDS")
@options.number("--max-body", options.Number(0.001, 1024), _DEFAULTS.body, "Cap on a request's size.", "MIB")
@options.number("--max-tests", click.IntRange(1), _DEFAULTS.tests, "Cap on the tests of a job.")
@_cap_options
def command(host: str, port: int, token: str | None, no_auth: bool, **flags: Any) -> None:
    """Judge jobs over HTTP: POST /v1/run, and the routes of SandboxFusion, Judge0 and NeMo-Skills."""
    from halubox.core.engine import Settings
    from halubox.server.address import check_exposure, resolve

    try:
        from halubox.server.process import Options, serve
    except ModuleNotFoundError as error:
        raise InputError(f"serving needs {error.name}; install the extra 'server'") from None

    address = resolve(host, port)
    check_exposure(address, token, no_auth)
    chosen = options.filled(Options, flags, address=address, token=token, caps=_caps(flags))
    serve(Settings(**options.sandbox_arguments(flags)), chosen, lambda line: click.echo(line, err=True))
