import getpass
import re
import socket

import gpu
import pytest

from support import faults
from support.blender import bpy, module, work_done

pytestmark = pytest.mark.back_end


@pytest.fixture
def small_benchmark(monkeypatch):
    monkeypatch.setattr(module("render.checks.benchmark"), "SIZE", (192, 108))


def run_command(capfd, *arguments):
    return module("features.gpu_check.operators").main(list(arguments)), capfd.readouterr().out


def test_the_report_names_the_gpu_and_its_times_and_not_the_user(capfd, small_benchmark):
    before = work_done()
    status, text = run_command(capfd)
    assert status == 0 and "Self-check: passed" in text
    assert gpu.platform.renderer_get() in text and bpy.app.version_string in text
    times = re.findall(
        r"^  (?:Still|Moving).*: ([\d.]+) ms \(choose .*, project .*, sort .*, draw .*\)$", text, re.MULTILINE
    )
    assert len(times) == 4 and all(float(time) > 0 for time in times)
    assert not {getpass.getuser(), socket.gethostname()} & set(re.split(r"[\s/\\]", text))
    assert work_done() == before


@pytest.mark.parametrize(
    ("change", "sentence", "timings"),
    [
        (("sort/scan.glsl", "sum += ", "sum = "), "The GPU sort fails", 2),
        (("quads/quads.glsl", "main", "no"), "Basic drawing", 0),
    ],
    ids=["sort", "quads"],
)
def test_a_fault_is_named_and_what_still_works_is_timed(capfd, small_benchmark, change, sentence, timings):
    undo = faults.rewrite_shader(module, *change)
    try:
        status, text = run_command(capfd)
    finally:
        faults.rewrite_shader(module, *undo)
    assert status == 1 and f"\n  {sentence}" in text and text.count(" ms (") == timings


def test_the_operator_prints_the_report_where_there_is_no_clipboard(capfd, small_benchmark):
    assert bpy.ops.preferences.splats_check_gpu() == {"FINISHED"}
    assert "Self-check: passed" in capfd.readouterr().out


def test_a_wrong_argument_is_refused_at_once(capfd):
    assert run_command(capfd, "--send") == (2, "")
