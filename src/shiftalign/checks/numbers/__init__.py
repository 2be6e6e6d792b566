"""Find the numbers, units and dates that a translation changed, lost or added."""

from shiftalign.checks.numbers.comparison import find_number_errors

__all__ = ["find_number_errors"]
