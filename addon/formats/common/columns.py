"""Extra columns, as every format knows them."""

from collections.abc import Collection

ANTIALIASED_COLUMN = "antialiased"  # marks those splats, in a capture where only some are


def listed(names: Collection[str], most: int = 5) -> str:
    named = ", ".join(map(repr, list(names)[:most]))
    return f"{named} and {len(names) - most:,} more" if len(names) > most else named
