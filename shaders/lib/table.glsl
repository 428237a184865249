/* Blender has storage buffers only from 5.3, so long arrays are 2D textures, filled row by row. */

ivec2 cell(uint index)
{
  return ivec2(index & uint(TABLE_WIDTH - 1), index / uint(TABLE_WIDTH));
}

/* Python can upload only float textures. The tag keeps an index from looking like a denormal,
 * which a GPU may flush to zero. */
float index_to_float(uint index)
{
  return uintBitsToFloat(index | uint(INDEX_TAG));
}

uint float_to_index(float stored)
{
  return floatBitsToUint(stored) ^ uint(INDEX_TAG);
}

/* A dispatch is a grid of work groups, because one axis ends at 65535. */
#define GROUP_INDEX (gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x)
