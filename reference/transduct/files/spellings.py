"""Which spellings in a column are one class, or one category."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from transduct.files.cells import Cell, listing, quote, text, tidy, value_key

#: Shorter ones are symbols, such as the genotypes AA and Aa, in which case may count.
_LETTERS_IN_A_WORD = 3


def group_spellings(cells: Iterable[Cell], key: Callable[[Cell], str]) -> list[list[Cell]]:
    """Group the distinct cells that share a key, with the commonest spelling first."""
    groups = defaultdict(list)
    for cell, _ in Counter(cells).most_common():
        groups[key(cell)].append(cell)
    return list(groups.values())


def show_joined(groups: Iterable[list[Cell]]) -> str:
    """List the groups whose spellings differ in a way that a reader would see."""
    shown = (dict.fromkeys(quote(text(cell)) for cell in group) for group in groups)
    return listing(" = ".join(spellings) for spellings in shown if len(spellings) > 1)


def case_may_count(cells: Iterable[Cell]) -> list[str]:
    """Return spellings that differ only in case and may yet mean different things, if any.

    ``cat``, ``Cat`` and ``CAT`` are ways to type one word, and a spelling that occurs once beside
    a common one is a slip. Neither can be said of ``AA`` and ``Aa``, or of ``hid`` and ``hId``.
    """
    counts = Counter[str]()
    for cell, count in Counter(cells).items():
        counts[tidy(cell)] += count
    for group in group_spellings(counts, str.casefold):
        usual = group[0]
        spellings = [s for s in group if counts[s] > 1 or counts[usual] <= 2]
        is_word = sum(map(str.isalpha, usual)) >= _LETTERS_IN_A_WORD or value_key(usual) == "no"
        typed = {usual.lower(), usual.upper(), usual.capitalize(), usual.title()}
        if len(spellings) > 1 and not (is_word and typed.issuperset(spellings)):
            return spellings
    return []
