"""Find the numbers, units and dates that a translation changed, lost or added."""

from shiftalign.checks.numbers.comparison import find_number_errors
from shiftalign.checks.numbers.screening import load_number_tables, screen_numbers

__all__ = ["find_number_errors", "load_number_tables", "screen_numbers"]
