/* Turns the scene's depth into view depths, within a border of one pixel that has none. */

#include "lib/fullscreen.glsl"

#ifndef VERTEX
void main()
{
  ivec2 at = ivec2(floor(gl_FragCoord.xy * to_stored.xy + to_stored.zw));
  ivec2 inside = clamp(at, ivec2(0), textureSize(scene_depth, 0) - 1);
  float stored = texelFetch(scene_depth, inside, 0).x;
  bool is_wall = at.x == inside.x && at.y == inside.y && stored < nothing;
  result = vec4(is_wall ? (to_depth.x * stored + to_depth.y) / (to_depth.z * stored + to_depth.w) : FAR);
}
#endif
