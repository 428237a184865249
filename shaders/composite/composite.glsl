/* Lays the finished splat picture over the viewport. */

#include "lib/fullscreen.glsl"
#include "composite/light.glsl"

#ifndef VERTEX
void main()
{
  result = light_of(texelFetch(picture, PIXEL_OF(picture), 0)) * strength;
}
#endif
