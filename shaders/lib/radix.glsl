/* Shared by the three steps of a radix sort pass. A work group has one thread for each digit,
 * and handles a block of DIGITS * ROUNDS keys. */

/* The byte at `shift` of an integer that sorts as the float does. */
uint digit_of(float key, int shift)
{
  uint bits = floatBitsToUint(key);
  uint ordered = bits >= 0x80000000u ? 0u - bits : bits | 0x80000000u;
  return (ordered >> uint(shift)) & uint(DIGITS - 1);
}
