/* The scene's depth and the floor's, as a depth buffer holds them. */

float stored_depth_at(ivec2 at)
{
  ivec2 texel = at - ivec2(depth_origin), held = clamp(texel, ivec2(0), textureSize(scene_depth, 0) - 1);
  return max(texelFetch(scene_depth, held, 0).x, all(equal(texel, held)) ? 0.0 : 1.0);
}

/* `plane` gives a depth buffer's value for each pixel. */
float depth_on(vec3 plane, ivec2 at)
{
  return plane.z + dot(plane.xy, vec2(at));
}

bool is_on_floor(ivec2 at, float depth)
{
  float slack = float(line_width) * (abs(grid_plane.x) + abs(grid_plane.y)) + grid_bias.x + grid_bias.y * depth;
  return abs(depth - depth_on(grid_plane, at)) < slack;
}

/* The one pixel of its square that stops at the floor, and so learns how much the splats hide of the grid. */
ivec2 probe_of(ivec2 at)
{
  return at / PROBE_SPACING * PROBE_SPACING + PROBE_SPACING / 2;
}
