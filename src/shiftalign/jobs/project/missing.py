"""Find the protected text of a source that its translation lacks, so that it can be put in."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from shiftalign.text.choices import choices
from shiftalign.text.codes import Atom, Coded, Inline, Role, codes_of, lifted, settled, unlifted
from shiftalign.text.placeholders import is_named, usual_form
from shiftalign.text.protected import Kind, kind_of, protected

_KINDS = (Kind.PLACEHOLDER, Kind.TAG, Kind.STYLE)


def with_missing_lifted(
    source: Coded, target: str, spared: Collection[str] = (), kinds: Collection[Kind] = _KINDS
) -> tuple[list[Atom], list[str]]:
    """The source with those as codes; and those that are missing but cannot be put in.

    That is so where the translation has only some of them, or has others of its own.
    `spared` are placeholders that it may do without.
    """
    atoms = lifted(source, kinds)
    own = {code: _key(code.markup) for code in atoms if isinstance(code, Inline) and code.lifted}
    wanted = Counter(own.values())
    items = [(target[start:end], kind) for start, end, kind in protected(target)]
    present = Counter(_key(written) for written, kind in items if kind in kinds)
    spoiled: set[Kind] = {kind for kind, written in present if kind is not Kind.PLACEHOLDER}
    if any(key not in wanted and key[1] != "%%" for key in present if key[0] is Kind.PLACEHOLDER):
        spoiled.add(Kind.PLACEHOLDER)
    kept: list[Atom] = []
    lacking: list[str] = []
    for atom in atoms:
        if not isinstance(atom, Inline) or atom not in own:
            kept.append(atom)
            continue
        kind, written = key = own[atom]
        if written == "%%" and "%" not in target and codes_of(kept[-1:]):  # As in %d%%.
            kept.append(replace(atom, role=Role.WORD, text=""))
        elif written == "%%" or atom.markup in spared:
            kept += unlifted([atom])
        elif not present[key] and kind not in spoiled:
            kept.append(atom)
        else:
            kept += unlifted([atom])
            may_be_fewer = is_named(written) or atom.role is Role.BREAK or choices(target)
            if present[key] < (1 if may_be_fewer else wanted[key]) and atom.role is not Role.BREAK:
                lacking.append(atom.markup)
    return settled(kept), list(dict.fromkeys(lacking))


def _key(written: str) -> tuple[Kind, str]:
    """A tag's attributes may be translated."""
    if written.startswith("<") and kind_of(written) is not Kind.STYLE:
        return Kind.TAG, written.replace(">", " ").replace("/ ", " ").split()[0].lower()
    return kind_of(written) or Kind.PLACEHOLDER, usual_form(written)
