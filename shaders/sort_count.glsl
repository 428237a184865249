/* Radix sort, step 1: counts each digit in each block. Culled keys are left out. */

#include "lib/table.glsl"
#include "lib/radix.glsl"

WORKGROUP uint found[DIGITS];

void main()
{
  uint lane = gl_LocalInvocationID.x, block = gl_WorkGroupID.x;
  found[lane] = 0u;
  barrier();
  for (uint turn = 0u; turn < uint(ROUNDS); turn++) {
    uint index = (block * uint(ROUNDS) + turn) * uint(DIGITS) + lane;
    float key = index < uint(count) ? texelFetch(keys, cell(index), 0).x : CULLED;
    if (key < CULLED) {
      atomicAdd(found[digit_of(key, shift)], 1u);
    }
  }
  barrier();
  imageStore(tallies, cell(lane * gl_NumWorkGroups.x + block), uvec4(found[lane]));
}
