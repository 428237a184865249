/* Turns the scene's depth into view depths, within a border of one pixel that has none. A pixel of a shrunk
 * picture takes the nearest of those that it stands for, so that it misses no wire. */

#include "lib/fullscreen.glsl"

#ifndef VERTEX
void main()
{
  vec2 start = floor(gl_FragCoord.xy) * to_stored.xy + to_stored.zw - 0.5;
  ivec2 low = max(ivec2(ceil(start)), ivec2(0)), high = min(ivec2(ceil(start + to_stored.xy)), textureSize(scene_depth, 0));
  float stored = nothing;
  for (int y = low.y; y < high.y; y++) {
    for (int x = low.x; x < high.x; x++) {
      stored = min(stored, texelFetch(scene_depth, ivec2(x, y), 0).x);
    }
  }
  float ray = pow(length(vec3(gl_FragCoord.xy * to_ray.xy + to_ray.zw, 1.0)), ray_power);
  result = vec4(stored < nothing ? ray * (to_depth.x * stored + to_depth.y) / (to_depth.z * stored + to_depth.w) : FAR);
}
#endif
