/* Radix sort, after the scan: each thread moves its keys to their places, in order, which keeps the
 * sort stable. The last pass writes only the indices. */

#include "lib/table.glsl"
#include "lib/words.glsl"
#include "sort/radix.glsl"
#include "sort/scanned.glsl"

/* An index that is not constant would move the vector out of the registers. */
uint pick(uvec4 four, uint which)
{
  return which < 2u ? (which == 0u ? four.x : four.y) : (which == 2u ? four.z : four.w);
}

void main()
{
  uint owner = THREAD_INDEX, owners = thread_count();
  if (owner >= owners) {
    return;
  }
  uvec4 lanes = sum_of_all();
  uvec4 lower_lanes = uvec4(0u, lanes.x, lanes.x + lanes.y, lanes.x + lanes.y + lanes.z);
  uvec4 first_0 = lower_lanes + sum_before(owner);
  uvec4 first_1 = lower_lanes + sum_before(owners + owner);
  uvec4 first_2 = lower_lanes + sum_before(2u * owners + owner);
  uvec4 first_3 = lower_lanes + sum_before(3u * owners + owner);

  uint start = owner * uint(RUN), end = min(start + uint(RUN), uint(count));
  uvec4 moved = uvec4(0u);
  for (uint index = start; index < end; index++) {
    uvec2 pair = pair_at(index);
    if (pair.x != DROPPED) {
      uint digit = digit_of(pair), part = digit & 3u, lane = digit >> 2u;
      uvec4 firsts = part < 2u ? (part == 0u ? first_0 : first_1) : (part == 2u ? first_2 : first_3);
      uint place = pick(firsts, lane) + ((pick(moved, part) >> (8u * lane)) & 255u);
      moved += tally_of(digit);
      if (lowest_bit == LAST_BIT) {
        imageStore(order, cell(place), vec4(index_to_float(pair.y)));
      }
      else {
        imageStore(sorted_pairs, pair_cell(place), uvec4(pair, 0u, 0u));
      }
    }
  }
}
