/* The vertex stage of a pass that visits one rectangle, and what its fragments share. */

#ifdef VERTEX
void main()
{
  uv = 0.5 * corner.xy + 0.5;
  gl_Position = vec4(mix(area.xy, area.zw, uv), 0.0, 1.0);
}
#else
/* Where a texel of the surface lies, by a matrix from its pixel and its even depth. */
vec3 place_of(vec4 sums, ivec2 pixel, mat4 matrix)
{
  vec4 point = matrix * vec4(vec2(pixel) + 0.5, sums.z > 0.0 ? sums.x / sums.z : -1.0, 1.0);
  return point.xyz / point.w;
}

/* Each pixel of a block of four takes other samples, and resolve.glsl averages such blocks. From 0 to 1. */
float phase_of(ivec2 pixel)
{
  return 0.125 + 0.25 * float(2 * ((pixel.x ^ pixel.y) & 1) + (pixel.y & 1));
}

vec2 turned(vec2 arrow, vec2 turn)
{
  return vec2(arrow.x * turn.x - arrow.y * turn.y, arrow.x * turn.y + arrow.y * turn.x);
}

/* The turns that spread points evenly over a disc, and that start each phase's spiral a quarter of a circle on. */
#  define GOLDEN_TURN vec2(-0.73736888, 0.67549029)
vec2 start_of(ivec2 pixel)
{
  return vec2(1 - 2 * (pixel.x & 1), 1 - 2 * (pixel.y & 1)) * 0.70710678;
}

/* A map's texel at a point, or FAR beyond its edges. */
#  define WITHIN(map, point) all(equal(point, clamp(point, vec2(0.0), vec2(textureSize(map, 0)) - 0.01)))
#  define TEXEL_OF(map, point) texelFetch(map, clamp(ivec2(point), ivec2(0), textureSize(map, 0) - 1), 0)
#  define DEPTH_IN(map, point) (WITHIN(map, point) ? TEXEL_OF(map, point).x : FAR)
#endif
