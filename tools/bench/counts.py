"""Counts of a frame's work, which hold on any GPU."""

from dataclasses import replace

import numpy as np

from addon.core.splats import Splats

from .fragments import fragments
from .viewport import Viewport, extension


def of(splats: Splats, viewport: Viewport) -> dict[str, str]:
    """With no mesh in the way, and with the splats raised to SH degree 3."""
    inputs, renderers, size = extension("render.inputs"), extension("render.renderer"), viewport.scene.size
    renderer, plain = renderers.Renderer(viewport.drawing.device.aside()), extension("core.appearance").Appearance()
    device, count = renderer.device, len(splats)
    sh = np.broadcast_to(np.float32(0), (count, 16, 3))  # the values change no count
    upload = extension("render.store.upload").Upload(device, replace(splats, sh=sh))
    group = inputs.Group(upload, inputs.copies_of(np.eye(4)[None], plain), plain.crops)
    frame = renderers.Frame([group], viewport.camera(0), None, "GPU", raster="TILES")
    renderer.load(frame, with_levels=True)
    picture = renderer.render(frame)
    held, pictures = device.bytes_held(), sum(each for one, each in device.texture_bytes.items() if one.size == size)
    projected, seen = device.counts["projected splats"], device.counts["seen splats"]
    del picture
    if not seen:
        return {}
    needed, by_tiles, by_quads = fragments(extension, renderer, frame)
    return {
        "Projected / reaching the screen": f"{projected / 1e6:.2f}M, {projected / seen:.2f}x",
        "Fragments in front of an opaque pixel": f"{needed / 1e6:.0f}M",
        "Blended by tiles, quads": f"{by_tiles / needed:.2f}x, {by_quads / needed:.2f}x",
        "Bytes a splat, raised to degree 3": f"{(held - pictures) / count:.0f}, with the pictures {held / count:.0f}",
    }
