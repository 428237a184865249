/* Writes the depth of opaque geometry into the splats' own depth buffer. `unproject` turns a
 * stored value v into view depth, as (x v + y) / (z v + w). */

#include "lib/fullscreen.glsl"
#include "lib/depth.glsl"

#ifndef VERTEX
void main()
{
  float stored = texelFetch(scene_depth, PIXEL_OF(scene_depth), 0).x;
  float depth = (unproject.x * stored + unproject.y) / (unproject.z * stored + unproject.w);
  gl_FragDepth = stored < nothing ? depth_code(depth) : 1.0;
  result = vec4(0.0);
}
#endif
