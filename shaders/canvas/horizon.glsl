/* For each square of pixels, the view depth beyond which nothing more can show, and its nearest wall. */

#include "lib/table.glsl"
#include "lib/rules.glsl"
#include "lib/walls.glsl"

void main()
{
  ivec2 squares = imageSize(horizon), last = textureSize(front, 0) - 1;
  ivec2 square = ivec2(int(THREAD_INDEX) % squares.x, int(THREAD_INDEX) / squares.x);
  float farthest = -FAR, nearest = FAR;
  for (int y = 0; y < SQUARE; y++) {
    for (int x = 0; x < SQUARE; x++) {
      ivec2 pixel = min(square * SQUARE + ivec2(x, y), last);
      bool is_open = has_front == 0 || 1.0 - texelFetch(front, pixel, 0).a > opaque;
      float wall = wall_at(pixel);
      farthest = max(farthest, is_open ? wall : -FAR);
      nearest = min(nearest, wall);
    }
  }
  if (square.y < squares.y) {
    imageStore(horizon, square, vec4(farthest, nearest, 0.0, 0.0));
  }
}
