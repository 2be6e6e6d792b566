"""Generated English-French pairs, whose links are known by construction."""

import random

SUBJECTS = [("cat", "chat"), ("dog", "chien"), ("teacher", "professeur"), ("doctor", "médecin")]
COLOURS = [("black", "noir"), ("red", "rouge"), ("green", "vert"), ("yellow", "jaune")]
VERBS = [("sees", "voit"), ("wants", "veut"), ("finds", "trouve"), ("sells", "vend")]
THINGS = [("book", "livre"), ("bag", "sac"), ("boat", "bateau"), ("hat", "chapeau")]
ENDINGS = [("", ""), ("today", "aujourd'hui"), ("here", "ici"), ("now", "maintenant")]


def labelled(n, seed=0):
    """Distinct (English, French, links). The adjective follows its noun in French."""
    rng, found = random.Random(seed), {}
    while len(found) < n:
        subject, verb, colour, thing, end = map(
            rng.choice, (SUBJECTS, VERBS, COLOURS, THINGS, ENDINGS)
        )
        english = f"The {subject[0]} {verb[0]} a {colour[0]} {thing[0]} {end[0]} .".split()
        french = f"Le {subject[1]} {verb[1]} un {thing[1]} {colour[1]} {end[1]} .".split()
        links = {(i, {4: 5, 5: 4}.get(i, i)) for i in range(len(english))}
        found[" ".join(english), " ".join(french)] = links
    return [(*pair, links) for pair, links in found.items()]


def without_articles(labelled):
    """Articles are linked to nothing, where the shipped head links them."""
    return [(en, fr, {(i, j) for i, j in links if i not in (0, 3)}) for en, fr, links in labelled]


def pairs(n, seed=0):
    return [(english, french) for english, french, _ in labelled(n, seed)]


def bitext(sentence_pairs):
    return "".join(f"{source} ||| {target}\n" for source, target, *_ in sentence_pairs)


def error_rate(alignments, gold):
    found = [{(i, j) for i, j, _ in alignment.links} for alignment in alignments]
    right = sum(len(a & b) for a, (_, _, b) in zip(found, gold, strict=True))
    return 100 - 200 * right / (sum(map(len, found)) + sum(len(links) for _, _, links in gold))
