/* Integers in float textures, as addon/render/device/words.py describes them. */

float index_to_float(uint index)
{
  return uintBitsToFloat(index + uint(WORD_GAP));
}

uint float_to_index(float stored)
{
  return floatBitsToUint(stored) - uint(WORD_GAP);
}

vec4 indices_to_floats(uvec4 indices)
{
  return uintBitsToFloat(indices + uint(WORD_GAP));
}

uvec4 floats_to_indices(vec4 stored)
{
  return floatBitsToUint(stored) - uint(WORD_GAP);
}

/* For words that use their top bit too. */
uvec4 floats_to_words(vec4 stored)
{
  ivec4 moved = floatBitsToInt(stored);
  return uvec4(moved - clamp(moved, ivec4(-WORD_GAP), ivec4(WORD_GAP)));
}
