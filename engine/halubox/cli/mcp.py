"""`sandbox mcp`"""

from typing import Any

import anyio
import click

from halubox.async_sandbox import AsyncSandbox
from halubox.cli import options, status
from halubox.model.errors import InputError


@click.command("mcp")
@options.sandbox_options
def command(**flags: Any) -> int:
    """Offer the sandbox to an agent, as an MCP server on stdio."""
    try:
        from halubox.adapters.mcp import serve
    except ImportError as error:
        raise InputError(f"`sandbox mcp` needs {error.name}; install the extra 'mcp'") from None
    anyio.run(serve, AsyncSandbox(**options.sandbox_arguments(flags)))
    return status.OK
