/* Radix sort, step 2: one work group for each digit turns that digit's count in each block into
 * its count in all earlier blocks, and writes the digit's total. */

#include "lib/table.glsl"
#include "lib/prefix_sum.glsl"

void main()
{
  uint lane = gl_LocalInvocationID.x, digit = gl_WorkGroupID.x;
  uint share = (uint(blocks) + uint(DIGITS - 1)) / uint(DIGITS);
  uint start = digit * uint(blocks) + lane * share;
  uint end = min(start + share, (digit + 1u) * uint(blocks));

  uint mine = 0u;
  for (uint i = start; i < end; i++) {
    mine += imageLoad(tallies, cell(i)).x;
  }
  uint before = sum_before(lane, mine);
  for (uint i = start; i < end; i++) {
    uint tally = imageLoad(tallies, cell(i)).x;
    imageStore(tallies, cell(i), uvec4(before));
    before += tally;
  }
  if (lane == uint(DIGITS - 1)) {
    imageStore(totals, cell(digit), uvec4(before));
  }
}
