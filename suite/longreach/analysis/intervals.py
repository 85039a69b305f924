"""Textbook 95% intervals, for shares from 0 to 1. docs/statistics.md gives the sources."""

from math import sqrt

Z = 1.959964
_ONE_SIDED_Z = 1.644854


def student_t(freedom: float) -> float:
    """The 97.5th percentile of Student's t, by Abramowitz and Stegun's series 26.7.5."""
    inverse = 1 / max(freedom, 1)
    return Z + inverse * (
        2.372271 + inverse * (2.822499 + inverse * (2.55585 + inverse * 1.589534))
    )


def wilson_bound(share: float, count: float, z: float) -> float:
    """An end of Wilson's score interval: the lower one for a negative `z`."""
    root = sqrt(share * (1 - share) * count + z * z / 4)
    return (share * count + z * z / 2 + z * root) / (count + z * z)


def modified_wilson(share: float, count: float) -> tuple[float, float]:
    """Wilson's interval, with Brown, Cai and DasGupta's Poisson bound for up to three events."""

    def lower(share: float) -> float:
        bound, events = wilson_bound(share, count, -Z), share * count
        if 0 < events < min(3.5, count / 2):  # by Wilson and Hilferty's approximation
            root = 1 - 1 / (9 * events) - _ONE_SIDED_Z / (3 * sqrt(events))
            bound = min(bound, share * root**3)
        return max(bound, 0.0)

    return lower(share), 1 - lower(1 - share)


def bonett_price(
    difference: float, variance: float, pairs: float, quantile: float
) -> tuple[float, float]:
    """The adjusted Wald interval of a paired difference, which adds one pair of each sign."""
    squares = pairs * (pairs * variance + difference**2) + 2
    centre = difference * pairs / (pairs + 2)
    margin = quantile * sqrt((squares / (pairs + 2) - centre**2) / (pairs + 2))
    return centre - margin, centre + margin
