"""Writing a score for people, in the terminal, in reports and on pages."""

# Less than this is the error of adding floats, and no real difference.
_NOISE_PLACES = 9


def number(value: float | None, places: int = 4) -> str:
    """A score as text, or "n/a". Rounding never makes a 1 or a 0 of a score that is neither."""
    if value is None:
        return "n/a"
    size, step = round(abs(value), _NOISE_PLACES), 10**-places
    if 0 < size < 1:
        size = min(max(size, step), 1 - step)
    return f"{'-' if value < 0 < size else ''}{size:.{places}f}"


def signed(value: float | None, places: int = 4) -> str:
    """A change, with a plus sign if it is a rise."""
    return ("+" if value and round(value, _NOISE_PLACES) > 0 else "") + number(value, places)


def interval(bounds: tuple[float, float] | None) -> str:
    return "n/a" if bounds is None else f"{number(bounds[0])} to {number(bounds[1])}"
