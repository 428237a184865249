import argparse
import os
import tempfile
from pathlib import Path

from ..build import build
from ..install import install
from .scenes import CAPTURE, SCENES, SIZE


def _print_table(rows: list[dict[str, str]]) -> None:
    for index, name in enumerate(dict.fromkeys(name for row in rows for name in row)):
        print("|", " | ".join([name, *(row.get(name, "") for row in rows)]), "|")
        if index == 0:
            print("|---" * (len(rows) + 1) + "|")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description="Our splats against Blender 5.3's own.")
    parser.add_argument("scenes", nargs="*", choices=[*SCENES, "updates"], help="default: all but 20M")
    parser.add_argument("--frames", type=int, default=5, help="timed frames of each kind")
    parser.add_argument("--no-native", action="store_true", help="time only the extension")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BLENDER_USER_RESOURCES"] = folder  # before Blender starts
        import bpy
        import gpu

        from . import updates
        from .measure import measure
        from .viewport import seconds

        api = install(build())
        bpy.utils.expose_bundled_modules()
        gpu.init()
        checking = seconds(api.self_check)
        names = options.scenes or ["1M", "6M", "within", "updates"]
        rows = [
            measure(SCENES[name], Path(folder), options.frames, not options.no_native)
            for name in names
            if name in SCENES
        ]
        print(f"\nBlender {bpy.app.version_string}, {gpu.platform.renderer_get()}, {gpu.platform.backend_type_get()},")
        print(f"the first self-check in {1000 * checking:,.0f} ms,")
        print(f"{os.cpu_count()} cores, {SIZE[0]}x{SIZE[1]}, {'real' if CAPTURE.exists() else 'generated'} splats\n")
        _print_table(rows)
        if "updates" in names:
            print()
            print("| Edit | Extension off | On |\n|---|---|---|", *updates.measure(Path(folder)), sep="\n")


main()
