/* Radix sort, before the scan: counts each digit among each thread's keys. */

#include "lib/table.glsl"
#include "lib/words.glsl"
#include "sort/radix.glsl"

void main()
{
  uint owner = THREAD_INDEX, owners = thread_count();
  uint start = owner * uint(RUN), end = min(start + uint(RUN), uint(count));
  uvec4 found = uvec4(0u);
  for (uint index = start; index < end; index++) {
    uvec2 pair = pair_at(index);
    found += pair.x == DROPPED ? uvec4(0u) : tally_of(digit_of(pair));
  }
  if (owner < owners) {
    for (uint part = 0u; part < 4u; part++) {
      imageStore(tallies, cell(part * owners + owner), indices_to_floats(bytes_of(found[part])));
    }
  }
}
