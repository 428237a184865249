/* Darkens the picture by the shade, which has fewer pixels. Where that is zero, no bit changes. */

#include "shadows/area.glsl"

#ifndef VERTEX
#include "lib/rules.glsl"
#include "lib/walls.glsl"

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec2 place = gl_FragCoord.xy * vec2(textureSize(shade, 0)) / vec2(textureSize(picture, 0)) - 1.0, low = floor(place);
  vec2 sum = vec2(0.0);
  for (int i = 0; i < 4; i++) {
    vec2 at = low + vec2(i & 1, i >> 1), shares = 1.0 - abs(place - at), found = TEXEL_OF(shade, at).xy;
    sum += shares.x * shares.y * found;
  }
  /* Where a mesh hides the surface, what shows is not in the shadow there. Haze stays as it is, and the floor's fuzz above a
   * rug nearly so. The fuzz at a prop's foot, whose faces rise from the surface, darkens as the floor beside it does. */
  float far = max(leeway.x * sum.y + leeway.y, 1e-6), gap = max(sum.y - wall_at(pixel), -far), behind = gap / far;
  float per_pixel = far / (BEHIND_WALL * float(textureSize(picture, 0).y));
  float rise = length(vec2(dFdx(gap), dFdy(gap))) / (per_pixel + length(vec2(dFdx(sum.y), dFdy(sum.y))));
  float near = mix(0.15, 0.55, smoothstep(0.3, 0.7, rise));
  float most = mix(1.0, near, smoothstep(0.0, 0.1, behind)) * (1.0 - smoothstep(0.5, 1.0, behind));
  vec4 colour = texelFetch(picture, pixel, 0);
  result = vec4(colour.rgb * (1.0 - (sum.x > 0.0 ? min(sum.x, most) : 0.0)), colour.a);
}
#endif
