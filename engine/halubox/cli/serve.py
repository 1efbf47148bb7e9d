"""`sandbox serve`"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import click

from halubox.cli import options
from halubox.model.errors import InputError
from halubox.server.caps import CAPPED, Caps, flag_of
from halubox.validation.jobs import parse_limits

_DEFAULTS = Caps()
_UNITS = {"time": "SECONDS", "wall": "SECONDS", "compile_time": "SECONDS", "processes": "N"}


class _Number(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return self.fail("nan is not a number.", param, ctx) if math.isnan(number) else number


def _option(
    flag: str, metavar: str, kind: click.IntRange | _Number, default: float, text: str
) -> Callable[[Any], Any]:
    return click.option(flag, metavar=metavar, type=kind, default=default, show_default=True, help=text)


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
@_option("--port", "PORT", click.IntRange(0, 65535), 8080, "0 takes a free one.")
@click.option("--token", envvar="HALUBOX_TOKEN", show_envvar=True, help="Clients send it as a bearer token.")
@click.option("--no-auth", is_flag=True, help="Serve beyond loopback with no token.")
@options.sandbox_options
@_option("--queue", "N", click.IntRange(0, 1 << 20), 1024, "Requests that may wait for a worker.")
@_option("--queue-wait", "SECONDS", _Number(0.01, 86400), 15, "Until a waiting /run_code gets 504.")
@_option("--drain", "SECONDS", _Number(0, 86400), 25, "For requests under way, after SIGTERM.")
@_option("--max-body", "MIB", _Number(0.001, 1024), _DEFAULTS.body, "Cap on a request's size.")
@_option("--max-tests", "N", click.IntRange(1), _DEFAULTS.tests, "Cap on the tests of a job.")
@_cap_options
def command(host: str, port: int, token: str | None, no_auth: bool, **flags: Any) -> None:
    """Judge jobs over HTTP: POST /v1/run, and SandboxFusion's POST /run_code."""
    from halubox.core.engine import Settings
    from halubox.server.address import check_exposure, resolve

    try:
        from halubox.server.process import Options, serve
    except ModuleNotFoundError as error:
        raise InputError(f"serving needs {error.name}; install the extra 'server'") from None

    address = resolve(host, port)
    check_exposure(address, token, no_auth)
    chosen = Options(
        address=address,
        token=token,
        caps=_caps(flags),
        queue=flags["queue"],
        queue_wait=flags["queue_wait"],
        drain=flags["drain"],
    )
    serve(Settings(**options.sandbox_arguments(flags)), chosen, lambda line: click.echo(line, err=True))
