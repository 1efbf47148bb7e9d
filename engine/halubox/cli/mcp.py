"""`sandbox mcp`"""

from typing import Any

import click

from halubox.cli import options, status
from halubox.model.errors import InputError
from halubox.sandbox import Sandbox


@click.command("mcp")
@options.sandbox_options
def command(**flags: Any) -> int:
    """Offer the sandbox to an agent, as an MCP server on stdio."""
    try:
        from halubox.adapters.mcp import serve
    except ImportError as error:
        raise InputError(f"`sandbox mcp` needs {error.name}; install the extra 'mcp'") from None
    with Sandbox(**options.sandbox_arguments(flags)) as box:
        serve(box)
    return status.OK
