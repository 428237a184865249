/* What meshes and nearer splats hide. */

/* The nearest and the farthest that a splat reaches. */
vec2 depths_of(float depth, vec3 slant)
{
  return depth + vec2(-1.0, 1.0) * (WIDEST_REACH * length(slant.xy) + THICKNESS * slant.z);
}

/* Within a box of pixels, nothing shows beyond the first depth, and no wall is nearer than the second. */
vec2 horizon_of(vec4 box)
{
  ivec4 squares = ivec4(box) / SQUARE;
  int level = squares.x == squares.z && squares.y == squares.w ? 0 : 1;
  for (int halved = 0; halved < WINDOW_SIZES - 1; halved++) {
    ivec2 apart = (squares.zw >> halved) - (squares.xy >> halved);
    level += int(max(apart.x, apart.y) > 1);
  }
  int rows = textureSize(horizons, 0).y / WINDOW_SIZES;
  ivec2 at = (squares.xy >> max(level - 1, 0)) + ivec2(0, min(level, WINDOW_SIZES - 1) * rows);
  return has_horizons != 0 && level < WINDOW_SIZES ? texelFetch(horizons, at, 0).xy : vec2(FAR, -FAR);
}
