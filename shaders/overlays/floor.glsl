/* The scene's depth as the splats should meet it: without the grid's see-through lines, behind which they must be
 * drawn too, but with a probe in each square that has ink. */

#include "lib/marks.glsl"

#ifndef VERTEX
#include "overlays/depth.glsl"
#if GRID_HAS_DEPTH
#include "overlays/ink.glsl"

/* For a pixel on the floor, the depth of what the grid covers there. A mesh or another wire keeps its own. */
float behind_grid(ivec2 at, float depth)
{
  Pixel pixel = pixel_at(at);
  float farthest = depth, bend = 0.0;
  bool is_thin = false;
  for (int turn = 0; turn < 2; turn++) {
    ivec2 one = beside(at, turn), other = beside(at, turn + 2);
    vec2 depths = vec2(stored_depth_at(one), stored_depth_at(other));
    vec2 are_plain = step(abs(vec2(overlay_at(one).a, overlay_at(other).a) - pixel.plain.a), vec2(0.01));
    are_plain *= vec2(!is_on_floor(one, depths.x), !is_on_floor(other, depths.y));
    farthest = max(farthest, max(depths.x * are_plain.x, depths.y * are_plain.y));
    bend = max(bend, abs(depths.x + depths.y - 2.0 * depth));
    is_thin = is_thin || min(depths.x, depths.y) == 1.0;
  }
  /* Towards the horizon the lines leave no pixel plain, and fade to nothing. */
  bool is_dense = excess_of(pixel.plain.a) > 0.005 && pixel.whole.a < 0.5 + 0.5 * image_alpha;
  bool is_faded = is_thin && excess_of(pixel.whole.a) < 0.005 && pixel.whole.a < SOLID;
  float behind = (is_dense || is_faded) && farthest == depth ? 1.0 : farthest;
  return bend > 1e-6 && (may_be_grid(pixel) || is_dense || is_faded) ? behind : depth;
}
#endif

void main()
{
  ivec2 at = ivec2(gl_FragCoord.xy + target_box.xy);
  float depth = stored_depth_at(at);
#if GRID_HAS_DEPTH
  if (depth < 1.0 && is_on_floor(at, depth)) {
    depth = behind_grid(at, depth);
  }
#endif
  ivec2 square = at / PROBE_SPACING - ivec2(squares_origin);
  ivec2 held = clamp(square, ivec2(0), textureSize(inked, 0) - 1);
  float probe = depth_on(probe_plane, at);
  bool is_probe = all(equal(at, probe_of(at))) && all(equal(square, held)) && texelFetch(inked, held, 0).x > 0.0;
  result = vec4(is_probe && probe > 0.0 ? min(depth, probe) : depth);
}
#endif
