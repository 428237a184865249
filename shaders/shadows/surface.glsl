/* The surface on which shadows land: for each pixel, the splats that take it from a quarter opaque to three quarters.
 * Haze before them and reflections behind them thus do not move it.
 *
 * A texel holds weighted sums of their even depth and of their shadows' strength, the sum of the weights, and the opacity.
 * An even depth rises with the view depth, and changes evenly across the picture of any plane. */

float even_depth(float depth)
{
  return is_perspective != 0 ? -1.0 / depth : depth;
}

/* It is its own inverse. */
#define VIEW_DEPTH even_depth

/* From the slopes and the offset of a splat's view depth, which hold only near its centre. */
vec3 even_plane(vec3 plane, float depth)
{
  float near = even_depth(depth);
  return is_perspective != 0 ? (plane - vec3(0.0, 0.0, depth)) * near * near + vec3(0.0, 0.0, near) : plane;
}

/* These keep a large splat's plane from passing the horizon. */
vec2 even_bounds(float depth)
{
  return is_perspective != 0 ? even_depth(abs(depth)) * vec2(4.0, 0.25) : vec2(-FAR, FAR);
}

/* The last number of `sums` is how much still shows. The slight second weight finds a surface among faint splats too. */
vec4 with_layer(vec4 sums, vec2 layer, float alpha)
{
  float taken = alpha * sums.a, left = sums.a - taken;
  float share = max(min(sums.a, 0.75) - max(left, 0.25), 0.0) + 0.001 * taken;
  return vec4(sums.xy + share * layer, sums.z + share, left);
}
