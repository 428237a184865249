/* Blender has storage buffers only from 5.3, so long arrays are 2D textures, filled row by row. */

ivec2 cell(uint index)
{
  return ivec2(index & uint(TABLE_WIDTH - 1), index / uint(TABLE_WIDTH));
}

/* A dispatch is a grid of work groups, because one axis ends at 65535. */
#define THREAD_INDEX \
  ((gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x) * uint(GROUP_SIZE) + gl_LocalInvocationID.x)
