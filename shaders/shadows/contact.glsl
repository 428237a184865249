/* Adds the share of the sky that one body hides from each pixel of the surface, to the first lane. It walks away from
 * the pixel in several directions, over a map of the body's top and underside, and counts near faces most. */

#include "shadows/area.glsl"

#ifndef VERTEX
#  define DIRECTIONS 8
#  define STEPS 5
#  define TURN 6.28318531

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec4 sums = texelFetch(surface, pixel, 0);
  vec3 place = place_of(sums, pixel, to_map);
  vec2 middle = 0.5 * vec2(textureSize(faces, 0));
  /* The body's box is no nearer than this, so the steps start there. */
  float gap = length(max(abs(place.xy - middle) - middle, 0.0) / per_unit), phase = phase_of(pixel);
  bool is_near = sums.y > 0.0 && gap < widest && place.z > span.x && place.z < span.y;

  float hidden = 0.0, angle = TURN * phase / float(DIRECTIONS);
  vec2 arrow = vec2(cos(angle), sin(angle));
  for (int direction = 0; is_near && direction < DIRECTIONS; direction++) {
    /* The sines of the lowest and the highest angle that is hidden. */
    vec2 band = vec2(1.0, 0.0);
    float offset = fract(phase + 0.381966 * float(direction));
    for (int i = 0; i < STEPS; i++) {
      float share = (float(i) + offset) / float(STEPS), away = mix(gap, widest, share * share);
      vec2 at = place.xy + away * per_unit * arrow;
      vec3 top = TEXEL_OF(faces, at).xyz;
      vec2 heights = max(place.z - top.zx, 0.0);
      vec2 sines = heights * inversesqrt(heights * heights + away * away + 1e-30);
      bool is_hit = WITHIN(faces, at) && heights.y > 0.0;
      vec2 wider = is_hit ? vec2(min(band.x, sines.x), max(band.y, sines.y)) : band;
      float apart = length(vec2(away, heights.x)) / max(top.y, 1e-15);
      float near = (1.0 - smoothstep(0.0, 1.0, min(apart, 1.0))) * min(heights.y / fuzz, 1.0);
      /* What is overhead hides all above it too. */
      wider.y = is_hit && i == 0 && gap == 0.0 && heights.x > 0.0 ? 1.0 : wider.y;
      hidden += near * (max(wider.y - wider.x, 0.0) - max(band.y - band.x, 0.0));
      band = wider;
    }
    arrow = turned(arrow, vec2(cos(TURN / float(DIRECTIONS)), sin(TURN / float(DIRECTIONS))));
  }
  if (hidden <= 0.0) {
    discard;
  }
  result = vec4(hidden / float(DIRECTIONS) * weight, 0.0, 0.0, 0.0);
}
#endif
