/* Adds one sample of the lens and the shutter to the sums of addon/render/passes/exposure.py. */

#include "lib/fullscreen.glsl"

#ifndef VERTEX
#  define DEPTH_IN(sampled) texelFetch(sampled, PIXEL_OF(sampled), 0).x

/* How much of this sample's time a row is exposed for. A rolling shutter starts at the top. */
float exposed_share()
{
  float opens = (1.0 - uv.y) * (1.0 - row_duration);
  return max(min(times.y, opens + row_duration) - max(times.x, opens), 0.0) / row_duration;
}

void main()
{
  vec4 splats = texelFetch(picture, PIXEL_OF(picture), 0);
  float alpha = min(splats.a, 1.0), share = exposed_share();
  vec4 lit = vec4(pow(min(splats.rgb / max(splats.a, 1e-6), ceiling), vec3(2.2)), 1.0) * alpha;
  float holdout = DEPTH_IN(holdouts), blocked = DEPTH_IN(blocker);
  bool is_mesh = DEPTH_IN(meshes) < min(holdout, blocked);
  if (is_front != 0) {
    share *= is_mesh ? 1.0 : 0.0;
    shares = vec4(share, 0.0, 0.0, 0.0);
  }
  else {
    /* A little of every sample counts, for where the engine sees through a mesh. */
    share *= is_mesh ? THROUGH_MESHES : 1.0;
    float unheld = holdout < blocked ? 0.0 : share;
    shares = vec4(0.0, share, unheld, unheld * (1.0 - alpha));
  }
  light = lit * share;
}
#endif
