/* Radix sort, before the scan: counts each digit among each thread's pairs. */

#include "sort/radix.glsl"

void main()
{
  uint owner = THREAD_INDEX, owners = thread_count();
  uint start = owner * uint(RUN), end = min(start + uint(RUN), pair_count());
  uint found[DIGITS];
  for (int digit = 0; digit < DIGITS; digit++) {
    found[digit] = 0u;
  }
  for (uint index = start; index < end; index += uint(BATCH)) {
    float keys[BATCH];
    for (int i = 0; i < BATCH; i++) {
      keys[i] = texelFetch(pairs, cell(min(index + uint(i), end - 1u)), 0).x;
    }
    for (int i = 0; i < BATCH; i++) {
      found[digit_of(keys[i])] += uint(index + uint(i) < end && keys[i] < CULLED);
    }
  }
  for (int part = 0; part < PARTS; part++) {
    uvec4 lanes = uvec4(found[part], found[PARTS + part], found[2 * PARTS + part], found[3 * PARTS + part]);
    if (owner < owners) {
      imageStore(tallies, cell(uint(part) * owners + owner), indices_to_floats(lanes));
    }
  }
}
