"""The recipe for the models that ship in the package. docs/tuning.md has the command."""
