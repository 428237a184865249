"""The one error that reading or writing a file raises."""


class SplatFileError(Exception):
    """Its text is the cause as a clause, to follow "Cannot import NAME: "."""
