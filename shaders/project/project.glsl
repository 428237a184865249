/* Projects every splat of every copy of one data block, and writes a record and a sort key for each,
 * or only the key CULLED. During navigation, a thread takes a CLUSTER of neighbours and may merge them. */

#include "lib/table.glsl"
#include "lib/words.glsl"
#include "lib/halves.glsl"
#include "lib/rules.glsl"
#include "lib/record.glsl"
#include "project/footprint.glsl"
#include "project/stored_splat.glsl"
#include "generated/copies"
#include "generated/crops"
#include "project/appearance.glsl"
#include "project/ellipse.glsl"

#if GROUP_SIZE
#  define WRITE(output_name, texel) imageStore(output_name, cell(uint(first) + index), texel)
#else
#  define WRITE(output_name, texel) output_name = texel
#endif

void store(uint index, Footprint footprint)
{
  float opacity = abs(footprint.opacity);
  vec2 reach = reach_of(opacity, fringe) * sqrt(footprint.covariance.xz);
  vec2 low = max(ceil(footprint.centre - reach - 0.5), vec2(0.0));
  vec2 high = min(floor(footprint.centre + reach - 0.5), size - 1.0);
  bool is_seen = opacity >= MIN_ALPHA && all(lessThanEqual(low, high));
  WRITE(keys, vec4(is_seen ? footprint.depth : CULLED));
  if (is_seen) {
    WRITE(records, pack_record(record_of(footprint)));
    WRITE(colours, uvec4(pack_colour(footprint.colour), floatBitsToUint(footprint.depth), 0u, 0u));
#if TILE
    uvec2 start = uvec2(low) / uint(TILE), span = uvec2(high) / uint(TILE) - start + 1u;
    vec2 box = vec2(index_to_float(start.x | start.y << 16u), index_to_float(span.x | span.y << 16u));
    WRITE(boxes, box.xyxy);
#endif
  }
}

void project_alone(uint index)
{
  store(index, project(index / uint(count), index % uint(count)));
}

#if !GROUP_SIZE
void main()
{
  int index = int(gl_FragCoord.y) * TABLE_WIDTH + int(gl_FragCoord.x) - first;
  if (index >= 0 && index < total) {
    project_alone(uint(index));
  }
  else {
    discard;
  }
}
#elif CLUSTER == 1
void main()
{
  if (THREAD_INDEX < uint(total)) {
    project_alone(THREAD_INDEX);
  }
}
#else
#include "project/merge.glsl"

void main()
{
  if (THREAD_INDEX * uint(CLUSTER) < uint(total)) {
    project_cluster(THREAD_INDEX * uint(CLUSTER));
  }
}
#endif
