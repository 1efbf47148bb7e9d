"""Turns what Arrow, pandas and OmegaConf hand over into lists and dicts."""

from collections.abc import Mapping, Sequence
from typing import Any

from halubox.datasets.jsontext import DECODER
from halubox.model.errors import InputError


def plain(value: Any) -> Any:
    if value is None or isinstance(value, str | bytes):
        return value
    if hasattr(value, "tolist"):  # numpy's arrays and scalars
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return [plain(item) for item in value]
    return value


def present(row: Mapping[str, Any]) -> dict[str, Any]:
    """Without the keys that a table filled in: Arrow with None, pandas with NaN.

    `returns` stays, since None may be the answer, and a call test without one passes any value.
    """
    return {
        key: value
        for key, value in row.items()
        if key == "returns" or not (value is None or (isinstance(value, float) and value != value))
    }


def decoded(value: Any) -> Any:
    """JSON text, which is sometimes encoded twice, as its value. Other text stays as it is."""
    try:
        if isinstance(value, bytes):
            value = value.decode()
        while isinstance(value, str) and _is_json(text := value.lstrip("\ufeff \t\r\n")):
            value = DECODER.decode(text)
    except ValueError as error:
        raise InputError(f"the tests are not valid JSON: {error}") from None
    return value


def _is_json(text: str) -> bool:
    return text.startswith(("[", "{", '"[', '"{'))
