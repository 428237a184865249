/* An entry is a pair that puts one splat into one bin. Its key is the bin, above the first and last
 * column and row of the bin's tiles that the splat reaches. Its value is the record's index. Where the
 * splat may meet a wall, it is MEETS_WALL plus the splat's rank, which leads to the depth too. */

#define SIDE (BIN / TILE)
#define LINES (2 * SIDE + 1)
#define MEETS_WALL (1u << uint(INDEX_BITS))

float entry_key(uint bin, uvec4 box)
{
  return index_to_float((bin << uint(BOX_BITS)) | box.x | (box.y << 3u) | (box.z << 6u) | (box.w << 9u));
}

uint bin_of(float key)
{
  return float_to_index(key) >> uint(BOX_BITS);
}

/* A bit for each column that it reaches, and above those one for each row. */
uint lines_of(float key)
{
  uvec4 box = (uvec4(float_to_index(key)) >> uvec4(0u, 3u, 6u, 9u)) & 7u;
  uvec2 lines = (uvec2(2u) << box.zw) - (uvec2(1u) << box.xy);
  return lines.x | (lines.y << uint(SIDE));
}

bool has_walls(ivec2 bin, vec4 box)
{
  vec2 low = vec2(bin * BIN);
  return all(lessThan(low, box.xy + box.zw)) && all(lessThan(box.xy, low + float(BIN)));
}
