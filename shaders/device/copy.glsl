/* Copies a float texture, texel for texel. */

#include "lib/fullscreen.glsl"

#ifndef VERTEX
void main()
{
  result = texelFetch(original, ivec2(gl_FragCoord.xy), 0);
}
#endif
