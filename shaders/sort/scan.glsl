/* One level of a prefix sum over four independent lanes. Each thread takes a run of `fan_out` rows,
 * and writes what comes before each row within the run, and the run's sum for the next level. */

#include "lib/table.glsl"
#include "lib/words.glsl"

void main()
{
  uint run = THREAD_INDEX;
  uint start = run * uint(fan_out), end = min(start + uint(fan_out), uint(count));
  uvec4 sum = uvec4(0u);
  for (uint row = start; row < end; row++) {
    imageStore(partial_sums, cell(row), indices_to_floats(sum));
    sum += floats_to_indices(texelFetch(terms, cell(row), 0));
  }
  if (start < end) {
    imageStore(run_sums, cell(run), indices_to_floats(sum));
  }
}
