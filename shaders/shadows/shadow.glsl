/* Adds the share of one lamp's light that one body keeps from each pixel of the surface, to that lamp's lane.
 * It first finds how far away the faces that block it are, and then samples as much of the map as the lamp
 * covers from there. */

#include "shadows/area.glsl"

#ifndef VERTEX
#include "shadows/surface.glsl"

#  define SEARCHES 10
#  define SAMPLES 16
#  define SHARPEST 1.5 /* texels */

/* The penumbra's radius in texels. */
vec2 radius_of(float blocker, float depth)
{
  float gap = max(depth - blocker, 0.0);
  return SHARPEST + softness * per_unit * (is_perspective != 0 ? gap / (depth * max(blocker, 0.1 * depth)) : gap);
}

/* How much of the shadow is left at this depth, after the first splats that it has met. */
float unspent(vec2 point, float depth)
{
  vec2 place = point * vec2(textureSize(landing, 0)) / vec2(textureSize(nearest, 0)) - 0.5, low = floor(place);
  float left = 0.0;
  for (int i = 0; i < 4; i++) {
    vec2 at = low + vec2(i & 1, i >> 1), shares = 1.0 - abs(place - at);
    vec4 sums = TEXEL_OF(landing, at);
    float met = sums.a > 0.5 && leeway < FAR ? VIEW_DEPTH(sums.x / max(sums.z, 1e-20)) : depth;
    float beyond = (depth - met) / (leeway + 0.1 * (met - span.x));
    left += shares.x * shares.y * (1.0 - smoothstep(1.0, 2.0, beyond));
  }
  return left;
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy) - ivec2(0, (lane >> 2) * textureSize(surface, 0).y);
  vec4 sums = texelFetch(surface, pixel, 0);
  vec3 place = place_of(sums, pixel, to_map);
  float depth = VIEW_DEPTH(place.z), phase = phase_of(pixel);
  vec2 point = place.xy, middle = 0.5 * vec2(textureSize(nearest, 0)), widest = radius_of(span.x, depth);
  bool is_near = sums.y > 0.0 && depth > span.x && depth < span.y && all(lessThan(abs(point - middle), middle + widest));

  vec2 arrow = start_of(pixel), blockers = vec2(0.0);
  for (int i = 0; is_near && i < SEARCHES; i++) {
    float away = max(float(i) + phase - 1.0, 0.0) / float(SEARCHES - 1);
    vec2 at = point + away * widest * arrow;
    float found = DEPTH_IN(nearest, at);
    blockers += found < depth ? vec2(found, 1.0) / (0.01 + away * away) : vec2(0.0);
    arrow = turned(arrow, GOLDEN_TURN);
  }

  float lost = 0.0;
  vec2 radius = radius_of(blockers.x / max(blockers.y, 1e-6), depth);
  for (int i = 0; blockers.y > 0.0 && i < SAMPLES; i++) {
    vec2 at = point + sqrt((float(i) + phase) / float(SAMPLES)) * radius * arrow;
    lost += clamp((depth - DEPTH_IN(nearest, at)) / fuzz, 0.0, 1.0);
    arrow = turned(arrow, GOLDEN_TURN);
  }
  if (lost <= 0.0) {
    discard;
  }
  float ending = 1.0 - smoothstep(mix(span.x, span.y, 0.8), span.y, depth);
  result = vec4(equal(ivec4(lane & 3), ivec4(0, 1, 2, 3))) * (lost / float(SAMPLES) * weight * ending * unspent(point, depth));
}
#endif
