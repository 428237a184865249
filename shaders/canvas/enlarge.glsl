/* Stretches a smaller picture over this one. It interpolates by itself, since Python cannot set a texture's filter. */

#include "lib/fullscreen.glsl"

#ifndef VERTEX
void main()
{
  ivec2 last = textureSize(smaller, 0) - 1;
  vec2 place = clamp(uv * vec2(last + 1) - 0.5, vec2(0.0), vec2(last)), share = fract(place);
  ivec2 low = ivec2(place), high = min(low + 1, last);
  result = mix(mix(texelFetch(smaller, low, 0), texelFetch(smaller, ivec2(high.x, low.y), 0), share.x),
               mix(texelFetch(smaller, ivec2(low.x, high.y), 0), texelFetch(smaller, high, 0), share.x),
               share.y);
}
#endif
