/* The view depth of opaque geometry, from a value v of Occluders: (x v + y) / (z v + w), or FAR. */
float wall_depth(float stored, vec4 to_depth, float no_wall)
{
  return stored < no_wall ? (to_depth.x * stored + to_depth.y) / (to_depth.z * stored + to_depth.w) : FAR;
}
