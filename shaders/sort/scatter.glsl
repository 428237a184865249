/* Radix sort, after the scan: each thread moves its pairs to their places, in order, which keeps the
 * sort stable. */

#include "sort/radix.glsl"
#include "sort/scanned.glsl"

void main()
{
  uint owners = thread_count(), owner = min(THREAD_INDEX, owners - 1u);
  uint start = THREAD_INDEX * uint(RUN), end = min(start + uint(RUN), pair_count());
  uvec4 lanes = sum_of_all();
  uvec4 lower_lanes = uvec4(0u, lanes.x, lanes.x + lanes.y, lanes.x + lanes.y + lanes.z);
  uint places[DIGITS];
  for (int part = 0; part < PARTS; part++) {
    uvec4 firsts = lower_lanes + sum_before(uint(part) * owners + owner);
    for (int lane = 0; lane < 4; lane++) {
      places[lane * PARTS + part] = firsts[lane];
    }
  }
  for (uint index = start; index < end; index += uint(BATCH)) {
    vec2 batch[BATCH];
    for (int i = 0; i < BATCH; i++) {
      batch[i] = texelFetch(pairs, cell(min(index + uint(i), end - 1u)), 0).xy;
    }
    for (int i = 0; i < BATCH; i++) {
      if (index + uint(i) < end && batch[i].x < CULLED) {
        imageStore(sorted_pairs, cell(places[digit_of(batch[i].x)]++), batch[i].xyxy);
      }
    }
  }
}
