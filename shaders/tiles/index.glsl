/* Indexes the sorted entries. For each BLOCK of them, each column and row of a bin gets a bit for every entry
 * that reaches it. A tile finds its own entries where its column's and its row's bits meet. A last line
 * marks those that may meet a wall. */

#include "lib/table.glsl"
#include "lib/words.glsl"
#include "sort/total.glsl"
#include "tiles/entry.glsl"

void main()
{
  uint first = THREAD_INDEX * uint(BLOCK), end = clamp(sorted_count(), first, first + uint(BLOCK));
  uvec4 blocks[LINES];
  for (int line = 0; line < LINES; line++) {
    blocks[line] = uvec4(0u);
  }
  for (uint word = first; word < first + uint(BLOCK) && first < end; word += 32u) {
    uint bits[LINES];
    for (int line = 0; line < LINES; line++) {
      bits[line] = 0u;
    }
    for (uint turn = 0u; turn < 32u && word + turn < end; turn += 4u) {
      /* Four entries become four bits of each line at once. */
      uvec2 nibbles = uvec2(0u);
      for (uint i = 0u; i < 4u; i++) {
        vec2 entry = texelFetch(entries, cell(min(word + turn + i, end - 1u)), 0).xy;
        uint lines = lines_of(entry.x);
        bits[2 * SIDE] |= uint(float_to_index(entry.y) >= MEETS_WALL) << (turn + i);
        uvec2 spaced = uvec2(lines & 255u, lines >> 8u);
        spaced = (spaced | (spaced << 12u)) & 0x000F000Fu;
        spaced = (spaced | (spaced << 6u)) & 0x03030303u;
        nibbles |= ((spaced | (spaced << 3u)) & 0x11111111u) << i;
      }
      for (int line = 0; line < 2 * SIDE; line++) {
        bits[line] |= (((line < SIDE ? nibbles.x : nibbles.y) >> uint(4 * (line % SIDE))) & 15u) << turn;
      }
    }
    for (int line = 0; line < LINES; line++) {
      blocks[line] = uvec4(blocks[line].yzw, bits[line]);
    }
  }
  for (int line = 0; line < LINES; line++) {
    if (first < end) {
      imageStore(line_bits, cell(THREAD_INDEX * uint(LINES) + uint(line)), blocks[line]);
    }
  }
}
