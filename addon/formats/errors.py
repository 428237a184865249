"""The one error that reading a file raises."""

TRUNCATED = "it is shorter than its header says"


class SplatFileError(Exception):
    """Its text is the cause as a clause, to follow "Cannot import NAME: "."""
