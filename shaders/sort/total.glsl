/* How many pairs the last sort kept. Python cannot ask without waiting for the GPU. */

uvec4 sum_of_all()
{
  return floats_to_indices(texelFetch(sums_total, ivec2(0), 0));
}

uint sorted_count()
{
  uvec4 lanes = sum_of_all();
  return lanes.x + lanes.y + lanes.z + lanes.w;
}
