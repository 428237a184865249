/* Radix sort, step 3: moves each key to its place. In each round every thread sets its own bit in
 * its digit's mask; the bits below it are its rank. That is stable, and needs no subgroup
 * operations, which Blender does not offer. */

#include "lib/table.glsl"
#include "lib/radix.glsl"
#include "lib/prefix_sum.glsl"

#define MASK_WORDS (uint(DIGITS) / 32u)

WORKGROUP uint masks[DIGITS * DIGITS / 32];
WORKGROUP uint next_place[DIGITS];

void main()
{
  uint lane = gl_LocalInvocationID.x, block = gl_WorkGroupID.x;
  uint own_word = lane / 32u, own_bit = 1u << (lane % 32u);
  for (uint word = 0u; word < MASK_WORDS; word++) {
    masks[word * uint(DIGITS) + lane] = 0u;
  }
  uint lower_digits = sum_before(lane, texelFetch(totals, cell(lane), 0).x);
  next_place[lane] = lower_digits + texelFetch(tallies, cell(lane * gl_NumWorkGroups.x + block), 0).x;

  for (uint turn = 0u; turn < uint(ROUNDS); turn++) {
    uint index = (block * uint(ROUNDS) + turn) * uint(DIGITS) + lane;
    float key = index < uint(count) ? texelFetch(keys, cell(index), 0).x : CULLED;
    uint digit = digit_of(key, shift);
    if (key < CULLED) {
      atomicOr(masks[own_word * uint(DIGITS) + digit], own_bit);
    }
    barrier();

    if (key < CULLED) {
      uint place = next_place[digit];
      for (uint word = 0u; word <= own_word; word++) {
        uint earlier = word < own_word ? 0xFFFFFFFFu : own_bit - 1u;
        place += uint(bitCount(masks[word * uint(DIGITS) + digit] & earlier));
      }
      float value = shift == 0 ? index_to_float(index) : texelFetch(order, cell(index), 0).x;
      imageStore(sorted_keys, cell(place), vec4(key));
      imageStore(sorted_order, cell(place), vec4(value));
    }
    barrier();

    for (uint word = 0u; word < MASK_WORDS; word++) {
      next_place[lane] += uint(bitCount(masks[word * uint(DIGITS) + lane]));
      masks[word * uint(DIGITS) + lane] = 0u;
    }
    barrier();
  }
}
