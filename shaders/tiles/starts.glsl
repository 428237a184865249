/* Finds where each bin's entries begin. */

#include "lib/table.glsl"
#include "lib/words.glsl"
#include "sort/total.glsl"
#include "tiles/entry.glsl"

void main()
{
  uint low = 0u, high = sorted_count();
  for (; low < high;) {
    uint middle = (low + high) / 2u;
    bool is_before = bin_of(texelFetch(entries, cell(middle), 0).x) < THREAD_INDEX;
    low = is_before ? middle + 1u : low;
    high = is_before ? high : middle;
  }
  if (THREAD_INDEX <= uint(bins)) {
    imageStore(bin_starts, cell(THREAD_INDEX), vec4(index_to_float(low)));
  }
}
