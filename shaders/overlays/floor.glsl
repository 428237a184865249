/* The scene's depth as the splats should meet it: without the grid's see-through lines, behind which they must be
 * drawn too, but with a probe in each square that has ink. */

#include "overlays/depth.glsl"
#if GRID_HAS_DEPTH
#include "overlays/ink.glsl"

/* The depth of what a line of the grid covers, if this pixel is on one. */
float behind_grid(ivec2 at, float depth)
{
  Pixel pixel = pixel_at(at);
  float farthest = depth, bend = 0.0;
  for (int turn = 0; turn < 2; turn++) {
    ivec2 one = beside(at, turn), other = beside(at, turn + 2);
    vec2 depths = vec2(stored_depth_at(one), stored_depth_at(other));
    vec2 are_plain = step(abs(vec2(overlay_at(one).a, overlay_at(other).a) - pixel.plain.a), vec2(0.01));
    farthest = max(farthest, max(depths.x * are_plain.x, depths.y * are_plain.y));
    bend = max(bend, abs(depths.x + depths.y - 2.0 * depth));
  }
  return is_on_floor(at, depth) && bend > 1e-6 && may_be_grid(pixel) ? farthest : depth;
}
#endif

void main()
{
  ivec2 at = ivec2(gl_FragCoord.xy + target_box.xy);
  float depth = stored_depth_at(at);
#if GRID_HAS_DEPTH
  depth = behind_grid(at, depth);
#endif
  ivec2 square = at / PROBE_SPACING - ivec2(squares_origin);
  ivec2 held = clamp(square, ivec2(0), textureSize(inked, 0) - 1);
  float probe = depth_on(probe_plane, at);
  bool is_probe = all(equal(at, probe_of(at))) && all(equal(square, held)) && texelFetch(inked, held, 0).x > 0.0;
  result = vec4(is_probe && probe > 0.0 ? min(depth, probe) : depth);
}
