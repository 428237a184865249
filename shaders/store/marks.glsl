/* Reads the table of addon/render/store/marks.py. A merged splat takes the marks of one that it stands for. */

uint marks_of(uint row)
{
  ivec2 sides = textureSize(marks, 0);
  uint index = min(row * uint(stands_for), uint(sides.x * sides.y) * MARKS_IN_A_WORD - 1u);
  return float_to_index(texelFetch(marks, cell(index / MARKS_IN_A_WORD), 0).x) >> (2u * (index % MARKS_IN_A_WORD));
}
