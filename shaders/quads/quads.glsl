/* Draws a range of the sorted records from far to near, each as a quad along its own axes. One instance
 * holds QUADS of them, because GPUs run tiny instances poorly. */

#include "lib/table.glsl"
#include "lib/words.glsl"
#include "lib/halves.glsl"
#include "lib/rules.glsl"
#include "lib/record.glsl"
#include "lib/ticket.glsl"
#if WALLED
#include "lib/walls.glsl"
#endif

#define RING_SIGMAS 2.0

#ifdef VERTEX
#include "canvas/hidden.glsl"

void main()
{
  int rank = end - 1 - (gl_InstanceID * QUADS + int(corner.z));
  vec2 pair = texelFetch(order, cell(uint(max(rank, start))), 0).xy;
  ivec2 at = cell(index_on(pair.y));
  Record record = unpack_record(texelFetch(records, at, 0));
  uvec2 words = texelFetch(paints, at, 0).xy;
  vec3 slant = unpack_slant(words.y);
  vec2 along = record.axis, across = vec2(-along.y, along.x);
  vec2 reach = record.opacity < 0.0 ? RING_SIGMAS * record.sigma + 1.0 :
                                      reach_of(record.opacity, fringe, record.sigma.x) * record.sigma;
  vec4 box = pixels_within(record.centre, vec2(length(along * reach), length(along.yx * reach)), size);
  vec2 depths = depths_of(pair.x, slant), horizon = horizon_of(box);
  bool is_skipped = rank < start || depths.x > horizon.x;

  /* A quad far larger than the screen would be interpolated badly, so cut it to the screen. */
  vec2 to_middle = 0.5 * size - record.centre;
  vec2 middle = vec2(dot(to_middle, along), dot(to_middle, across));
  vec2 half_screen = 0.5 * vec2(dot(size, abs(along)), dot(size, abs(across)));
  vec2 local = clamp(corner.xy * reach, middle - half_screen, middle + half_screen);
  vec2 pixel = record.centre + local.x * along + local.y * across;

  vec2 sigmas = local / record.sigma;
  offset = vec4(sigmas, pair.x + dot(sigmas, slant.xy), depths.y >= horizon.y ? 1.0 / slant.z : 0.0);
  paint = vec4(as_depth != 0 ? vec3(pair.x) : unpack_colour(words.x), record.opacity);
  fade = fade_of(record.opacity, fringe, record.sigma.x);
#  if RINGS
  per_pixel = 1.0 / record.sigma;
#  endif
  gl_Position = vec4(is_skipped ? vec2(2.0) : 2.0 * pixel / size - 1.0, 0.0, 1.0);
}
#else
void main()
{
  float alpha = alpha_of(paint.a * exp(-0.5 * dot(offset.xy, offset.xy)), fade);
#  if RINGS
  if (paint.a < 0.0) {
    float radius = max(length(offset.xy), 1e-6);
    float pixels_from_ring = abs(radius - RING_SIGMAS) * radius / max(length(offset.xy * per_pixel), 1e-12);
    alpha = -paint.a * (1.0 - pixels_from_ring);
  }
#  endif
  if (alpha <= 0.0) {
    discard;
  }
#  if WALLED
  if (offset.w > 0.0) {
    alpha *= share_below((wall_at(ivec2(gl_FragCoord.xy)) - offset.z) * offset.w);
  }
#  endif
  result = COUNTING != 0 ? vec4(1.0) : vec4(paint.rgb * alpha, alpha);
}
#endif
