"""Notes on what a format could not hold, in the same words for every format."""

from ...core.capture import Capture


def clipped(what: str, count: int, format_name: str) -> list[str]:
    return [f"clipped the {what} of {count:,} splat{'s' * (count != 1)} to {format_name}'s range"] if count else []


def dropped_offset(capture: Capture, format_name: str) -> list[str]:
    x, y, z = capture.offset
    note = f"dropped the survey offset ({x:.0f}, {y:.0f}, {z:.0f}), which {format_name} cannot hold"
    return [note] if x or y or z else []


def commented_offset(capture: Capture) -> list[str]:
    return ["the survey offset is only in a comment, which other programs ignore"] if any(capture.offset) else []
