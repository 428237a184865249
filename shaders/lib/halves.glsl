/* Half floats in the low 16 bits of a word. Metal has no built-ins for them before Blender 5.3. */

/* Never makes a float denormal, even from a half that is one. */
float unpack_half(uint word)
{
  float as_normal = uintBitsToFloat(((word & 0x7FFFu) << 13u) + (112u << 23u));
  float magnitude = min(as_normal, 2.0 * as_normal - 1.0 / 16384.0);
  return (word & 0x8000u) != 0u ? -magnitude : magnitude;
}

/* Magnitudes are limited to those of a normal half. */
uint pack_half(float number)
{
  uint bits = floatBitsToUint(clamp(abs(number), 1.0 / 16384.0, 65504.0));
  return (((bits + 0x1000u) >> 13u) - (112u << 10u)) | (number < 0.0 ? 0x8000u : 0u);
}
