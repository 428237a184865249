/* Draws the sorted records from far to near, each as a quad along its own axes. One instance
 * holds QUADS of them, because GPUs run tiny instances poorly. */

#include "lib/table.glsl"
#include "lib/words.glsl"
#include "lib/halves.glsl"
#include "lib/rules.glsl"
#include "lib/record.glsl"
#include "draw/walls.glsl"

#define RING_SIGMAS 2.0

#ifdef VERTEX
void main()
{
  int rank = count - 1 - (gl_InstanceID * QUADS + int(corner.z));
  ivec2 at = cell(float_to_index(texelFetch(order, cell(uint(max(rank, 0))), 0).x));
  Record record = unpack_record(texelFetch(records, at, 0));
  uvec2 colour_and_depth = texelFetch(colours, at, 0).xy;
  vec2 along = record.axis, across = vec2(-along.y, along.x);
  vec2 reach = record.opacity < 0.0 ? RING_SIGMAS * record.sigma + 1.0 :
                                      reach_of(record.opacity, fringe) * record.sigma;

  /* A quad far larger than the screen would be interpolated badly, so cut it to the screen. */
  vec2 to_middle = 0.5 * size - record.centre;
  vec2 middle = vec2(dot(to_middle, along), dot(to_middle, across));
  vec2 half_screen = 0.5 * vec2(dot(size, abs(along)), dot(size, abs(across)));
  vec2 local = clamp(corner.xy * reach, middle - half_screen, middle + half_screen);
  vec2 pixel = record.centre + local.x * along + local.y * across;

  offset = local / record.sigma;
  view_depth = uintBitsToFloat(colour_and_depth.y);
  paint = vec4(as_depth != 0 ? vec3(view_depth) : unpack_colour(colour_and_depth.x), record.opacity);
#  if RINGS
  per_pixel = 1.0 / record.sigma;
#  endif
  gl_Position = vec4(rank < 0 ? vec2(2.0) : 2.0 * pixel / size - 1.0, 0.0, 1.0);
}
#else
void main()
{
  float alpha = min(MAX_ALPHA, paint.a * exp(-0.5 * dot(offset, offset)));
#  if RINGS
  if (paint.a < 0.0) {
    float radius = max(length(offset), 1e-6);
    float pixels_from_ring = abs(radius - RING_SIGMAS) * radius / max(length(offset * per_pixel), 1e-12);
    alpha = -paint.a * (1.0 - pixels_from_ring);
  }
#  endif
  /* Not a depth test: a shader cannot fill a depth buffer on Metal before Blender 4.5. */
  if (nothing > 0.0) {
    float wall = wall_depth(texelFetch(scene_depth, ivec2(gl_FragCoord.xy), 0).x, unproject, nothing);
    alpha = view_depth < wall ? alpha : 0.0;
  }
  result = alpha < MIN_ALPHA ? vec4(0.0) : vec4(paint.rgb * alpha, alpha);
}
#endif
