"""Extra columns, as every format knows them."""

from collections.abc import Collection


def listed(names: Collection[str], most: int = 5) -> str:
    named = ", ".join(map(repr, list(names)[:most]))
    return f"{named} and {len(names) - most:,} more" if len(names) > most else named
