/* Shared by the two steps of a radix sort pass, which takes the digit from `lowest_bit` up.
 *
 * Each thread owns RUN consecutive pairs, and a count for each digit. Digit d is lane d / PARTS of the
 * thread's part d % PARTS, and each part is one row of the scan. So a lane sums digits that follow each
 * other, over all threads. */

#include "lib/table.glsl"
#include "lib/words.glsl"
#include "sort/total.glsl"

#define PARTS (DIGITS / 4)
/* Fetched together, so that they wait for memory together. */
#define BATCH 4

uint thread_count()
{
  return (uint(count) + uint(RUN - 1)) / uint(RUN);
}

/* The first pass drops the culled pairs, and the later ones take its total. */
uint pair_count()
{
  return is_first != 0 ? uint(count) : min(sorted_count(), uint(count));
}

uint digit_of(float key)
{
  int bits = floatBitsToInt(key);
  int ordered = bits < 0 ? -(bits & 0x7FFFFFFF) : bits;
  return (uint(clamp(ordered, lowest_key, highest_key) - lowest_key) >> uint(lowest_bit)) & uint(DIGITS - 1);
}
