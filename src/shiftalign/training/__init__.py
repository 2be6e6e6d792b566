"""Fitting small modules on top of a frozen backbone."""
