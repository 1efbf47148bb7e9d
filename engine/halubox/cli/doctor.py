"""`sandbox doctor`"""

import click
from rich.console import Console
from rich.table import Table
from rich.text import Text

from halubox.cli import options, status
from halubox.core.health import Health, check_host
from halubox.datasets.config import load_config


def _state(works: bool) -> Text:
    return Text("works", "green") if works else Text("no", "red")


def _show(health: Health) -> None:
    languages = Table("language", "", "", box=None, pad_edge=False)
    for name, language in health.languages.items():
        languages.add_row(name, _state(language.works), Text(language.problem or language.version or ""))
    modes = Table("isolation", "", "", box=None, pad_edge=False)
    for name, mode in health.isolation.items():
        details = Table.grid(padding=(0, 2))
        for topic, how in mode.enforces.items():
            details.add_row(Text(topic, "dim"), Text(how))
        title = f"{name} (auto)" if name == health.auto else name
        modes.add_row(title, _state(mode.works), Text(mode.problem) if mode.problem else details)
    Console().print(languages, "", modes)


@click.command("doctor")
@click.option("--warm", is_flag=True, help="Also fill the toolchain caches, such as precompiled headers.")
@options.json_option
@options.config_option
def command(warm: bool, as_json: bool, config: str | None) -> int:
    """Try each language and isolation mode, and give the remedy for any that fails."""
    health = check_host(load_config(config) if config else None, warm)
    if as_json:
        options.print_json(health)
    else:
        _show(health)
    return status.OK if any(language.works for language in health.languages.values()) else status.OUR_FAULT
