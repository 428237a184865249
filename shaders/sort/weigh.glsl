/* Sums the weights of each run of sorted splats, and counts them. */

#include "lib/table.glsl"
#include "lib/words.glsl"
#include "lib/ticket.glsl"
#include "sort/total.glsl"

void main()
{
  uint start = THREAD_INDEX * uint(RUN), end = clamp(sorted_count(), start, start + uint(RUN));
  uint weight = 0u;
  for (uint rank = start; rank < end; rank++) {
    weight += weight_on(texelFetch(order, cell(rank), 0).y);
  }
  if (THREAD_INDEX < uint(runs)) {
    imageStore(sums, cell(THREAD_INDEX), indices_to_floats(uvec4(weight, end - start, 0u, 0u)));
  }
}
