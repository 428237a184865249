import argparse
import os
import tempfile
from functools import partial
from pathlib import Path

from addon.core.errors import SplatFileError

from ..build import build
from ..install import install
from .call_scans import SCANS
from .scenes import CAPTURE, SCENES, MissingScanError, of_file

_OTHERS = ("calls", "updates", "gestures", "editing", "frames", "sequence")


def _print_table(rows: list[dict[str, str]]) -> None:
    for index, name in enumerate(dict.fromkeys(name for row in rows for name in row)):
        print("|", " | ".join([name, *(row.get(name, "") for row in rows)]), "|")
        if index == 0:
            print("|---" * (len(rows) + 1) + "|")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description="Our splats against Blender 5.3's own.")
    known = [*SCENES, *_OTHERS]
    parser.add_argument("scenes", nargs="*", help=f"files, or any of {', '.join(known)}; default: all but 20M and 50M")
    parser.add_argument("--up", choices=["X", "Y", "Z", "-X", "-Y", "-Z"], help="of the files, as in --up=-Y")
    parser.add_argument("--outside", action="store_true", help="look at the files from outside, not from within")
    parser.add_argument("--frames", type=int, default=5, help="timed frames of each kind")
    parser.add_argument("--no-native", action="store_true", help="time only the extension")
    parser.add_argument("--scans", nargs="+", choices=SCANS, default=list(SCANS)[:3], help="on which to time the calls")
    parser.add_argument("--only", default="", help="a regular expression for the names of the calls to time")
    options = parser.parse_args()
    names = options.scenes or [name for name in known if name not in ("20M", "50M")]
    if options.frames < 1:
        parser.error("--frames must be 1 or more")
    for name in names:
        if name not in known and not Path(name).is_file():
            parser.error(f"{name} is neither a scene nor a file")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BLENDER_USER_RESOURCES"] = folder  # before Blender starts
        import bpy
        import gpu

        from . import call_timing, editing, frames, gestures, row_edits, sequence, updates
        from .measure import STAGES, measure
        from .viewport import seconds

        api = install(build())
        bpy.utils.expose_bundled_modules()
        gpu.init()
        checking = seconds(api.self_check)
        rows = []
        for name in (name for name in names if name not in _OTHERS):
            make = SCENES.get(name) or partial(of_file, Path(name), options.up, options.outside)
            try:
                rows.append(measure(make, Path(folder), options.frames, not options.no_native))
            except MissingScanError as error:
                print(f"{name}: {error}")
            except SplatFileError as error:
                raise SystemExit(f"{name}: {error}") from None
        print(f"\nBlender {bpy.app.version_string}, {gpu.platform.renderer_get()}, {gpu.platform.backend_type_get()},")
        print(f"the first self-check and timing in {1000 * checking:,.0f} ms,")
        print(f"{os.cpu_count()} cores, {'real' if CAPTURE.exists() else 'generated'} splats\n")
        _print_table(rows)
        print(f"\nThe stages are milliseconds for {' / '.join(STAGES)}.")
        if "updates" in names:
            print()
            print("| Edit | Extension off | On |\n|---|---|---|", *updates.measure(Path(folder)), sep="\n")
        if "calls" in names:
            print("\nEach call's time, the longest that Esc has to wait, and its peak of memory for each splat.\n")
            _print_table(call_timing.measure(Path(folder), options.scans, options.only))
        if "gestures" in names:
            print()
            _print_table([gestures.measure(SCENES[name], Path(folder), options.frames) for name in ("6M", "within")])
        if "editing" in names:
            print()
            _print_table(editing.measure())
            print("\nEach edit's time until it can be drawn, what it uploads, and the memory that it adds.\n")
            _print_table([row_edits.measure(name) for name in ("1M", "6M")])
        if "frames" in names:
            print("\nA final frame's time over the engine's own and our splat pass.\n")
            _print_table(frames.times(Path(folder)))
            print("\n" + frames.memory(Path(folder)))
        if "sequence" in names:
            print()
            _print_table([sequence.measure(Path(folder), options.frames)])


main()
