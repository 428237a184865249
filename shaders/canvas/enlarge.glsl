/* Stretches a smaller picture over this one. A pixel takes those of its neighbours that were drawn before the
 * same wall as its own, so that wires and the edges of meshes stay sharp. */

#include "lib/fullscreen.glsl"
#include "lib/rules.glsl"
#include "lib/walls.glsl"

#ifndef VERTEX
void main()
{
  ivec2 last = textureSize(smaller, 0) - 1;
  vec2 place = uv * vec2(last + 1);
  float own = wall_at(ivec2(gl_FragCoord.xy)), total = 0.0;
  vec4 sum = vec4(0.0);
  for (int i = 0; i < 9; i++) {
    ivec2 at = clamp(ivec2(place) + ivec2(i % 3, i / 3) - 1, ivec2(0), last);
    vec2 shares = max(1.0 - abs(vec2(at) + 0.5 - place), 0.0);
    float other = texelFetch(smaller_walls, wall_texel(smaller_box, at), 0).x;
    float unlike = min(abs(other - own) / max(min(abs(other), abs(own)), 1e-6), 1.0);
    float weight = (shares.x * shares.y + 0.002) / (1e-4 + unlike * unlike);
    sum += weight * texelFetch(smaller, at, 0);
    total += weight;
  }
  result = sum / total;
}
#endif
