/* Writes depth where the picture is opaque, so that the GPU's own depth test skips those pixels. */

#include "lib/fullscreen.glsl"

#ifndef VERTEX
void main()
{
  result = vec4(0.0);
  if (1.0 - texelFetch(front, ivec2(gl_FragCoord.xy), 0).a > opaque) {
    discard;
  }
}
#endif
