"""Why a render stops."""


class ShotError(Exception):
    """Its text is a clause, to follow "Cannot render: "."""
