/* Shared by the two steps of a radix sort pass, which takes the four bits from `lowest_bit` up.
 *
 * Each thread owns RUN consecutive keys. It keeps its 16 counts as the bytes of one uvec4: digit d
 * is byte d / 4 of component d % 4. Each component becomes one row of the scan, with its bytes as
 * the lanes, so a lane sums four digits that follow each other, over all threads. */

#define DROPPED 0xFFFFFFFFu

uint thread_count()
{
  return (uint(count) + uint(RUN - 1)) / uint(RUN);
}

/* Each square of RUN threads is stored transposed, so that neighbouring threads read neighbouring texels. */
ivec2 pair_cell(uint index)
{
  uint square = index - index % uint(RUN * RUN);
  return cell(square + index % uint(RUN) * uint(RUN) + index / uint(RUN) % uint(RUN));
}

/* An integer that sorts as the key does, or DROPPED, and the key's first index. */
uvec2 pair_at(uint index)
{
  if (lowest_bit != 0) {
    return texelFetch(pairs, pair_cell(index), 0).xy;
  }
  float key = texelFetch(keys, cell(index), 0).x;
  uint bits = floatBitsToUint(key);
  uint ordered = bits >= 0x80000000u ? 0u - bits : bits | 0x80000000u;
  return uvec2(key < CULLED ? ordered : DROPPED, index);
}

uint digit_of(uvec2 pair)
{
  return (pair.x >> uint(lowest_bit)) & 15u;
}

/* What one key adds to a thread's counts. */
uvec4 tally_of(uint digit)
{
  return uvec4(equal(uvec4(digit & 3u), uvec4(0u, 1u, 2u, 3u))) * (1u << (8u * (digit >> 2u)));
}

uvec4 bytes_of(uint word)
{
  return uvec4(word, word >> 8u, word >> 16u, word >> 24u) & 255u;
}
