"""A fixed number of fields, each of its own shape. The arguments of a call are one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .relations import Relation
from .shape import WRONG_TYPE, Draw, Shape, ill_typed


@dataclass
class Record(Shape):
    fields: Sequence[Shape]
    firm: Sequence[Relation] = ()
    likely: Sequence[Relation] = ()

    def fresh(self, draw: Draw) -> list[Any]:
        values = [field.fresh(draw) for field in self.fields]
        self._mend(values, [relation for relation in self.likely if draw.maybe(0.4)], draw)
        return self._mend(values, self.firm, draw)

    def vary(self, value: Any, draw: Draw) -> list[Any]:
        values = list(value)
        if values:
            place = draw.chance.randrange(len(values))
            values[place] = self.fields[place].vary(values[place], draw)
        return self._mend(values, self.firm, draw)

    def tidy(self, value: Any, draw: Draw) -> list[Any]:
        if len(value) != len(self.fields):
            return list(value)
        values = [field.tidy(item, draw) for field, item in zip(self.fields, value, strict=True)]
        return self._mend(values, self.firm, draw)

    def faults(self, value: Any) -> set[str]:
        if type(value) is not list or len(value) != len(self.fields):
            return {WRONG_TYPE}
        faults = {str(relation) for relation in self.firm if not relation.holds(value)}
        for place, (field, item) in enumerate(zip(self.fields, value, strict=True)):
            faults |= {f"{place} {fault}" for fault in field.faults(item)}
        return faults

    def describe(self) -> str:
        where = " where " + ", ".join(map(str, self.firm)) if self.firm else ""
        return f"({', '.join(field.describe() for field in self.fields)}){where}"

    def _mend(self, values: list[Any], relations: Sequence[Relation], draw: Draw) -> list[Any]:
        for relation in relations:
            if not relation.holds(values):
                before = list(values)
                relation.mend(values, self.fields, draw)
                # An item of a mixed list may not have the type of the field that it was copied to.
                if ill_typed(self.faults(values)):
                    values[:] = before
        return values
