"""Dealing units of rows into parts that each get their share of both classes.

`counts` has a row per unit, in seeded order, holding its calm and its aggressive rows.
"""

import numpy as np

_NEAR = 0.02**2  # Within two points of the share, a steady choice matters more than a better one.


def take_share(counts: np.ndarray, share: float, spare: int) -> np.ndarray:
    """A mask of units with `share` of each class, which leaves `spare` units of each class.

    Earlier units are preferred, so a few more rows change the choice only at its margin.
    """
    calm, aggressive = counts.sum(axis=0).tolist()
    most_calm, most_aggressive = ((counts > 0).sum(axis=0) - spare).tolist()

    def error(load: np.ndarray | list[int]) -> np.ndarray | float:
        off = (load[0] / calm - share) ** 2 + (load[1] / aggressive - share) ** 2
        lacking = 1 * (load[0] == 0) + 1 * (load[1] == 0)
        return off + 2 * lacking + 8 * ((load[2] > most_calm) | (load[3] > most_aggressive))

    units = np.hstack([counts, counts > 0])
    taken = np.zeros(len(units), bool)
    load = [0, 0, 0, 0]
    least = error(load)
    for at, unit in enumerate(units.tolist()):
        more = [held + added for held, added in zip(load, unit, strict=True)]
        if (off := error(more)) < least:
            load, least, taken[at] = more, off, True

    # Large units can overshoot one class. Move or swap units, one of each size, while it helps.
    while least > _NEAR:
        leaving, joining = (_one_of_each_size(units, side) for side in (taken, ~taken))
        padded = np.vstack([units, np.zeros(4, int)])
        loads = units[taken].sum(axis=0) - padded[leaving, None] + padded[None, joining]
        errors = np.asarray(error(loads.transpose(2, 0, 1)))
        out, into = np.unravel_index(np.maximum(errors, _NEAR).argmin(), errors.shape)
        if errors[out, into] >= least - 1e-12:
            break
        least = errors[out, into]
        taken[[at for at in (leaving[out], joining[into]) if at >= 0]] ^= True
    return taken


def _one_of_each_size(units: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Their positions in order, after -1 for no unit at all."""
    positions = np.flatnonzero(among)
    first = np.unique(units[positions], axis=0, return_index=True)[1]
    return np.append(-1, np.sort(positions[first])[:1000])


def deal(counts: np.ndarray, parts: int) -> np.ndarray:
    """Each unit's part: largest first, to a part that lacks its classes, or else has least."""
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    loads = [[0.0, 0.0] for _ in range(parts)]
    part_of = np.empty(len(counts), int)
    order = np.argsort(-shares.sum(axis=1), kind="stable")
    for at, (calm, aggressive) in zip(order, shares[order].tolist(), strict=True):
        *_, part = min(
            (
                -(calm > 0 == has_calm) - (aggressive > 0 == has_aggressive),
                calm * has_calm + aggressive * has_aggressive,
                has_calm + has_aggressive,
                part,
            )
            for part, (has_calm, has_aggressive) in enumerate(loads)
        )
        loads[part][0] += calm
        loads[part][1] += aggressive
        part_of[at] = part
    return part_of
