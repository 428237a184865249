/* View depth as a 0..1 value for the depth test. It is logarithmic on both sides of zero, so it
 * resolves five parts in a million at any distance, whatever the clip planes. */
float depth_code(float depth)
{
  return clamp(0.5 + sign(depth) * log2(1.0 + abs(depth) * 1e4) / 128.0, 0.0, 1.0);
}

/* The view depth of opaque geometry, from a value v of Occluders: (x v + y) / (z v + w). */
float wall_depth(float stored, vec4 to_depth, float no_wall)
{
  return stored < no_wall ? (to_depth.x * stored + to_depth.y) / (to_depth.z * stored + to_depth.w) : 1e30;
}
