"""Metal cannot be run here, so every shader is held to the dialect in docs/architecture.md by reading it."""

import os
import re
from pathlib import Path

import pytest

from support.blender import module, session

sources = module("render.device.sources")
TYPES = r"(?:void|bool|u?int|float|[biu]?vec[234]|mat[234]|[A-Z][a-z]\w*)"
FORBIDDEN = r"shared|\w*[bB]arrier\w*|\w*[aA]tomic\w*|subgroup\w*|imageLoad|isnan|isinf|double|buffer|uniform|layout"
FORBIDDEN += "|in|out|inout"  # Blender rewrites these for Metal by searching the text
VARIABLES = "Position InstanceID FragCoord GlobalInvocationID LocalInvocationID WorkGroupID NumWorkGroups"
# Free in GLSL, but not in Metal's C++.
RESERVED = """auto char class constant default delete device fragment friend half kernel long namespace new operator
    private protected public register sampler short signed template this thread threadgroup typename union unsigned
    using vertex virtual"""
# Metal's standard library has these under GLSL's names, so Blender's header does not define them.
METALS_OWN = "abs all ceil clamp cross dot exp exp2 floor length log log2 max min normalize pow sqrt step transpose"
METALS_OWN += " cos fract sin smoothstep"


def find_programs():
    for path in sorted(Path(sources.__file__).parents[1].glob("*/[a-z]*.py")):
        for value in vars(module(f"render.{path.parent.name}.{path.stem}")).values():
            for each in value.values() if isinstance(value, dict) else [value]:
                if isinstance(each, module("render.device.programs").Program):
                    yield each


PROGRAMS = list(find_programs())
each_program = pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.name)


def text_of(program):
    return program.text() + " ".join(map(str, program.all_defines.values()))


def declared(text):
    """Functions, variables, parameters and members, with those that follow a comma."""
    names = set(re.findall(rf"\b{TYPES}\s+(\w+)", text)) | set(re.findall(r"#\s*define (\w+)", text))
    return names | set(re.findall(r", (\w+) =[^=]", text))


def offences(text, interface=()):
    words = set(re.findall(r"\w+", text))
    found = {word for word in words if re.fullmatch(FORBIDDEN, word)}
    found |= {word for word in words if word.startswith("gl_") and word[3:] not in VARIABLES.split()}
    found |= declared(text) & {*interface, *RESERVED.split()}
    return found | set(re.findall(r"\w+\s*\[\w*\]\s*\(", text))  # array constructors


def missing_on_metal(text, header):
    offered = set(re.findall(r"#\s*define (\w+)", header)) | set(re.findall(r"^[\w<>, ]+ (\w+)\(", header, re.M))
    called = {name for name in re.findall(r"(\w+)\s*\(", text) if not re.fullmatch(TYPES, name)}
    return called - declared(text) - offered - {"if", "for", "return", *METALS_OWN.split()}


@pytest.fixture(scope="module")
def header():
    if "SPLAT_LAYOUT_METAL_HEADER" not in os.environ:
        pytest.skip("needs the Metal header: run ./dev test 5.3")
    return Path(os.environ["SPLAT_LAYOUT_METAL_HEADER"]).read_text(encoding="utf-8")


def test_every_shader_file_belongs_to_a_program_and_the_self_check_runs_them():
    mains = [path for path in sources.FOLDER.glob("*/*.glsl") if "void main()" in path.read_text(encoding="utf-8")]
    names = {f"{path.parent.name}/{path.stem}" for path in mains} - {"lib/fullscreen", "lib/marks", "shadows/area"}
    assert {program.name for program in PROGRAMS} == names
    programs = module("render.device.programs")
    session().drawing.device.release()
    assert module("api").self_check() == []
    unused = {program.name for program in PROGRAMS if program not in session().drawing.device.shaders}
    # Only a GPU whose compute projection fails takes the other one.
    expected = {"project/project"} | (set() if programs.is_opengl() else {"device/probe"})
    if not (programs.is_opengl() and programs.is_software_gpu()):
        expected.add("device/idle")
    assert unused == expected


@each_program
def test_the_dialect(program):
    interface = [*program.constants, *program.samplers, *program.images]
    if not program.group_size:
        interface += ["corner", *program.smooth, *program.flat, *program.outputs]
    assert not offences(text_of(program), interface)
    assert not set(interface) & set(RESERVED.split())


@each_program
def test_constants_fit_what_every_vulkan_driver_offers(program):
    end = 0
    for kind in program.constants.values():
        size, alignment = {"MAT4": (64, 16), "VEC4": (16, 16), "VEC3": (12, 16), "VEC2": (8, 8)}.get(kind, (4, 4))
        end += -end % alignment + size
    assert end <= 128


@each_program
def test_metal_has_every_built_in_and_takes_no_name_of_ours(program, header):
    text = text_of(program)
    assert not missing_on_metal(text, header)
    ours = {*declared(text), *program.all_defines, *program.constants, *program.samplers, *program.images}
    assert not ours & set(re.findall(r"#\s*define (\w+)", header))


@pytest.mark.parametrize(
    "text",
    [
        "shared uint sums[4];",
        "barrier();",
        "atomicAdd(a, 1u);",
        "imageLoad(picture, at);",
        "gl_FragDepth = 0.0;",
        "float reach(float fringe)",
        "float a = 1.0, fringe = 2.0;",
        "uint thread = 0u;",
        "float a[2] = float[2](1.0, 2.0);",
    ],
)
def test_the_reading_finds_each_offence(text):
    assert offences(text, ["fringe"])


def test_the_reading_finds_what_metal_lacks(header):
    lacking = {"packHalf2x16", "unpackHalf2x16", "packSnorm2x16", "packUnorm2x16"}
    assert missing_on_metal("unpackSnorm4x8(a); " + "(a); ".join(lacking) + "(a);", header) == lacking
