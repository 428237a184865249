/* Reads the result of addon/render/device/scan.py. Adding its levels here saves handing the sums down. */

/* Lane by lane, the sum of the rows before this one. */
uvec4 sum_before(uint row)
{
  uint run = row / uint(fan_out);
  return floats_to_indices(texelFetch(sums_0, cell(row), 0)) +
         floats_to_indices(texelFetch(sums_1, cell(run), 0)) +
         floats_to_indices(texelFetch(sums_2, cell(run / uint(fan_out)), 0));
}
