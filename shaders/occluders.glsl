/* Writes the depth of opaque geometry into the quads' own depth buffer. */

#include "lib/fullscreen.glsl"
#include "lib/depth.glsl"

#ifndef VERTEX
void main()
{
  gl_FragDepth = depth_code(wall_depth(texelFetch(scene_depth, PIXEL_OF(scene_depth), 0).x, unproject, nothing));
  result = vec4(0.0);
}
#endif
