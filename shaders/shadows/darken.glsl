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
    sum += shares.x * shares.y * found.x * vec2(1.0, found.y);
  }
  /* Where a mesh hides the surface, only haze before that mesh shows, on which the shadow does not fall. */
  float depth = sum.y / max(sum.x, 1e-20);
  float behind = clamp((depth - wall_at(pixel)) / max(leeway.x * depth + leeway.y, 1e-6), 0.0, 1.0);
  vec4 colour = texelFetch(picture, pixel, 0);
  result = vec4(colour.rgb * (1.0 - sum.x * (1.0 - smoothstep(0.5, 1.0, behind))), colour.a);
}
#endif
