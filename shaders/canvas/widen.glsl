/* The farthest horizon and the nearest wall within windows of 1, 2, 4 and more squares a side, each half a window from the next.
 * The sizes lie above each other in one texture. */

#include "lib/table.glsl"

void main()
{
  ivec2 squares = textureSize(horizon, 0);
  ivec2 at = ivec2(int(THREAD_INDEX) % squares.x, int(THREAD_INDEX) / squares.x);
  int level = at.y / squares.y, side = 1 << level;
  ivec2 low = ivec2(at.x, at.y - level * squares.y) * max(side / 2, 1);
  bool is_used = level < WINDOW_SIZES && low.x < squares.x && low.y < squares.y;
  vec2 extremes = vec2(-FAR, FAR);
  for (int i = 0; is_used && i < side * side; i++) {
    vec2 found = texelFetch(horizon, min(low + ivec2(i & (side - 1), i >> level), squares - 1), 0).xy;
    extremes = vec2(max(extremes.x, found.x), min(extremes.y, found.y));
  }
  if (is_used) {
    imageStore(horizons, at, extremes.xyxy);
  }
}
