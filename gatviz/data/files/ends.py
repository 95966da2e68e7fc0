"""Which two columns of an edge list hold the nodes."""

from itertools import combinations

from gatviz.core.errors import EdgesMissing, InputError
from gatviz.data.files import names
from gatviz.data.files.headers import Headed
from gatviz.data.files.messages import listing, quote
from gatviz.data.files.numbers import is_number

NAME_THE_ENDS = "head the two columns of an edge list 'source' and 'target'"
ROWS, COLUMNS = 20_000, 6  # enough to see which columns hold the same things
FEW = 5  # columns may share fewer values than this by chance

Pair = tuple[int, int]


def ends_of(headed: Headed) -> Pair:
    """The columns called source and target, or else the first two, if nothing speaks against."""
    if ends := names.named_ends(headed.names):
        return ends
    start = int(names.is_index(headed.names[0]) and len(headed.names) > 2)
    later = names.later_ends(headed.names)
    if later:
        fit, usual = _overlap(headed, later, least=1), _overlap(headed, (start, start + 1))
        if fit > usual or (fit == usual and _are_words(headed, later)):
            return later
    table, header = headed.table, headed.names[start:]
    columns = listing([quote(name) for name in header])
    keys = {names.key(name) for name in header[:2]}
    first = table.cells[:, start].tolist()
    described = keys & {*names.LABEL[:2], "split"} or len(set(first)) == len(first)
    if names.heads_node_table(header) and described:
        raise EdgesMissing(
            f"{table.name} looks like a node table ({columns}); give the edge list as well, "
            f"or {NAME_THE_ENDS}"
        )
    words = {name.casefold() for name in header if not is_number(name)}
    row_names = {text.casefold() for text in table.cells[:20, [0, -1]].ravel().tolist()}
    sample = table.cells[:20, start : start + 20].ravel().tolist()
    if len(words & row_names) > 1 or (len(header) > 4 and all(map(is_number, sample))):
        raise InputError(
            f"{table.name} ({len(first):,} rows, {len(header):,} columns) looks like an adjacency "
            f"matrix, but its rows and columns must be the same nodes; or {NAME_THE_ENDS}"
        )
    if keys & {"weight", "label", "type"}:
        raise InputError(f"{table.name} has the columns {columns}; {NAME_THE_ENDS}")
    return _by_values(headed, start)


def _by_values(headed: Headed, start: int) -> Pair:
    """The first two, unless two others share far more values, as the two ends of edges do."""
    own, following = (start, start + 1), (start + 1, start + 2)
    if len(headed.names) < start + 3:
        return own
    first = headed.table.cells[:ROWS, start].tolist()
    counts_rows = len(first) >= FEW and first == [str(k) for k in range(len(first))]
    if counts_rows and not headed.has_header:  # pandas writes row numbers even with no header
        if _are_words(headed, following) and _overlap(headed, following, least=1):
            return following
        if _overlap(headed, following) >= _overlap(headed, own):
            raise _ambiguous(headed, own, following)
    if names.key(headed.names[start]) in names.TIME and _overlap(headed, following):
        return following
    # Years, counts and ratings share values too, so numbers count only next to the first two.
    pairs = combinations(range(start, min(len(headed.names), COLUMNS)), 2)
    for rival in (pair for pair in pairs if pair == following or _are_words(headed, pair)):
        if _overlap(headed, rival) > max(2 * _overlap(headed, own), 0.2):
            raise _ambiguous(headed, own, rival)
    return own


def _values(headed: Headed, column: int) -> set[str]:
    return set(headed.table.cells[:ROWS, column].tolist())


def _are_words(headed: Headed, pair: Pair) -> bool:
    return not any(is_number(text) for k in pair for text in _values(headed, k))


def _overlap(headed: Headed, pair: Pair, least: int = FEW) -> float:
    """The share of the two columns' values that are in both. Fractions are not nodes."""
    first, second = (_values(headed, k) for k in pair)
    shared = [text for text in first & second if not (is_number(text) and set(".,") & set(text))]
    return len(shared) / len(first | second) if len(shared) >= least else 0


def _ambiguous(headed: Headed, *pairs: Pair) -> InputError:
    first, second = (" and ".join(quote(headed.names[k]) for k in pair) for pair in pairs)
    return InputError(
        f"{headed.table.name}: the edges may join {first}, or {second}; {NAME_THE_ENDS}"
    )
