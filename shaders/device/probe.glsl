/* Tells what a shader finds of a texture: its size, and its first number. */

#include "lib/fullscreen.glsl"

#ifndef VERTEX
void main()
{
  result = vec4(vec2(textureSize(probed, 0)), float(texelFetch(probed, ivec2(0), 0).x), 0.0);
}
#endif
