/* Smooths the surface along one axis, or the bumps of single splats would fray every shadow's edge. It takes texels in
 * opposite pairs, which leaves a plane as it is, and only pairs that lie near the plane of the middle one. */

#include "shadows/area.glsl"

#ifndef VERTEX
#include "shadows/surface.glsl"

void main()
{
  vec4 own = TEXEL_OF(surface, gl_FragCoord.xy);
  float middle = own.z > 0.0 ? own.x / own.z : -1.0, depth = VIEW_DEPTH(middle);
  float allowed = abs(even_depth(depth + leeway.x * depth + leeway.y) - middle);
  vec2 sum = vec2(0.0, 1.0);
  for (int i = 1; i <= PAIRS; i++) {
    vec2 offset = floor(float(i) * stride + 0.5), one = gl_FragCoord.xy + offset, other = gl_FragCoord.xy - offset;
    vec4 pair = vec4(TEXEL_OF(surface, one).xz, TEXEL_OF(surface, other).xz);
    bool is_whole = WITHIN(surface, one) && WITHIN(surface, other) && min(pair.y, pair.w) > 0.0;
    float apart = is_whole ? 0.5 * (pair.x / pair.y + pair.z / pair.w) - middle : allowed;
    float share = (1.0 - smoothstep(0.5, 1.0, abs(apart) / max(allowed, 1e-20))) * (2.0 - 1.5 * float(i) / float(PAIRS));
    sum += share * vec2(apart, 1.0);
  }
  result = vec4((middle + sum.x / sum.y) * own.z, own.yzw);
}
#endif
