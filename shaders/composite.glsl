/* Lays the finished splat picture over the viewport. The picture holds premultiplied sRGB values,
 * and the viewport blends in linear light. Converting without first dividing by alpha would
 * leave a dark rim on soft edges. */

#include "lib/fullscreen.glsl"

#ifndef VERTEX
void main()
{
  vec4 splats = texelFetch(picture, PIXEL_OF(picture), 0);
  vec3 colour = splats.rgb / max(splats.a, 1e-6);
  vec3 light = mix(colour / 12.92, pow((colour + 0.055) / 1.055, vec3(2.4)), step(0.04045, colour));
  result = vec4(min(light, 1.0), 1.0) * min(splats.a, 1.0) * strength;
}
#endif
