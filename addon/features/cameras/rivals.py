"""Decides whether the sparse points prove one of several placings. The best of some wrong ones is still wrong."""

import numpy as np

from .overlap import Fit, Overlap

_SHORTLIST = 8
_SAME, _ELSEWHERE = 0.01, 0.2  # by `Overlap.distance`
_BETTER, _FAR_BETTER = 1.15, 1.3  # of merits
_LEAST_SHARE = 0.5


def winner(overlap: Overlap, matrices: list[np.ndarray], expected: int) -> int | None:
    """The first `expected` matrices are what the files suggest, and need only fit as well as anything else.

    Every rival is refined first, so that a placing which is nearly right outdoes one that lays wall on wall.
    """
    likeliest = overlap.likeliest(matrices, _SHORTLIST)
    fits = {index: overlap.fit(matrices[index]) for index in (*range(expected), *likeliest)}
    rivals = [*fits.values(), *(overlap.fit(overlap.refined(fit.matrix)) for fit in fits.values())]
    ranked = sorted(fits, key=lambda index: -fits[index].merit)
    for index in dict.fromkeys([next(index for index in ranked if index < expected), ranked[0]]):
        if _is_proven(overlap, fits[index], rivals, is_expected=index < expected):
            return index
    return None


def _is_proven(overlap: Overlap, fit: Fit, rivals: list[Fit], is_expected: bool) -> bool:
    def withstands(rival: Fit) -> bool:
        distance = overlap.distance(fit.matrix, rival.matrix)
        if distance > _ELSEWHERE and not is_expected:
            # In a sparsely furnished room a wrong turn fits most points too, so the few that differ decide.
            return fit.merit > _FAR_BETTER * rival.merit or overlap.fits_what_differs(fit.matrix, rival.matrix)
        return distance < _SAME or rival.merit < _BETTER * fit.merit

    if not fit.merit or not (is_expected or fit.share > _LEAST_SHARE):
        return False
    if not (all(map(withstands, rivals)) and overlap.is_peak(fit.matrix)):
        return False
    turned = overlap.turns_on_the_spot(fit.matrix)
    return all(
        withstands(overlap.fit(overlap.refined(turned[index]))) for index in overlap.likeliest(turned, _SHORTLIST)
    )
