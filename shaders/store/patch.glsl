/* Fills a table from pieces of an older one and of the rows that are new. */

#include "lib/table.glsl"
#include "lib/words.glsl"

void main()
{
  uint offset = THREAD_INDEX % uint(PIECE), index = THREAD_INDEX / uint(PIECE);
  /* Where it goes, where it comes from, its length, and whether it is new. */
  uvec4 piece = floats_to_indices(texelFetch(pieces, cell(min(index, uint(count - 1))), 0));
  if (index < uint(count) && offset < piece.z) {
    ivec2 source = cell(piece.y + offset);
    imageStore(table, cell(piece.x + offset), piece.w != 0u ? texelFetch(fresh, source, 0) : texelFetch(old, source, 0));
  }
}
