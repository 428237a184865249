/* What travels with a splat's depth through the sort: its record's index, below a code for its weight.
 * The weight is at least the number of bins that it reaches. */

#define INDEX_MASK ((1u << uint(INDEX_BITS)) - 1u)

float ticket_of(uint index, float bins)
{
  int code = int(ceil(log2(max(bins - 0.45, 1.0)) / WEIGHT_OCTAVES));
  return words_to_floats(uvec4(index | (uint(max(code, 0) - MIDDLE_CODE) << uint(INDEX_BITS)))).x;
}

uint index_on(float ticket)
{
  return floats_to_words(vec4(ticket)).x & INDEX_MASK;
}

uint weight_on(float ticket)
{
  int code = (int(floats_to_words(vec4(ticket)).x) >> INDEX_BITS) + MIDDLE_CODE;
  return uint(exp2(float(code) * WEIGHT_OCTAVES) + 0.5);
}
