"""Match the quantities of a source with those of its target that have the same value."""

from shiftalign.checks.numbers.equivalents import have_same_value
from shiftalign.checks.numbers.order import Match
from shiftalign.checks.numbers.quantities import Quantity, SideQuantities


class QuantityMatching:
    """Matches the quantities of two sides one to one, and lists those that are left over."""

    def __init__(self, source: SideQuantities, target: SideQuantities) -> None:
        self.source, self.target = self.sides = source, target
        self.matches: list[Match] = []
        self.unmatched = [list(source.all), list(target.all)]
        self._match()
        if any(self.unmatched):
            self.unmatched = [self._split_unmatched(0), self._split_unmatched(1)]
            self._match()

    def _match(self) -> None:
        """Move quantities of the same value from `unmatched` to `matches`, like kinds first."""
        sources, targets = self.unmatched
        for needs_same_kind in (True, False):
            for quantity in list(sources):
                for rival in targets:
                    is_wanted = rival.kind == quantity.kind or not needs_same_kind
                    if is_wanted and (
                        have_same_value(quantity, rival) or self._is_same_text(quantity, rival)
                    ):
                        self.matches.append((quantity, rival))
                        sources.remove(quantity)
                        targets.remove(rival)
                        break

    def _is_same_text(self, quantity: Quantity, rival: Quantity) -> bool:
        """Return True for a version number or a date that both sides write alike."""
        if quantity.values:
            return False
        return self.source.text[slice(*quantity.span)] == self.target.text[slice(*rival.span)]

    def _split_unmatched(self, side: int) -> list[Quantity]:
        """Return a side's unmatched quantities, with each date or time split into its parts.

        A number stays whole if the other side has a like one, because 1.5 is not 5.1.
        """
        this_side, other = self.sides[side], self.sides[1 - side]
        rivals = [other.parts(rival) for rival in self.unmatched[1 - side]]
        rival_sizes = {len(parts) for parts in rivals if (parts[0].whole or parts[0]).values}
        rival_values = {value for parts in rivals for part in parts for value in part.values}
        split = []
        for quantity in self.unmatched[side]:
            parts = this_side.parts(quantity)
            shares_part = any(part.values & rival_values for part in parts)
            is_one_number = quantity.is_scaled or len(parts) in rival_sizes or not shares_part
            split += [quantity] if quantity.values and is_one_number else parts
        return split
