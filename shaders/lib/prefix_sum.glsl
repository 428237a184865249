WORKGROUP uint partial_sums[DIGITS];

/* The sum of `value` over the work group's earlier threads. Every thread must call it. */
uint sum_before(uint lane, uint value)
{
  uint sum = value;
  for (uint gap = 1u; gap < uint(DIGITS); gap *= 2u) {
    partial_sums[lane] = sum;
    barrier();
    sum += lane >= gap ? partial_sums[lane - gap] : 0u;
    barrier();
  }
  return sum - value;
}
