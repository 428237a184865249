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

/* Of a word with one bit set. */
uint bit_number(uint word)
{
  return (floatBitsToUint(float(word)) >> 23u) - 127u;
}

/* For words that use their top bit too. */
uvec4 floats_to_words(vec4 stored)
{
  ivec4 moved = floatBitsToInt(stored);
  return uvec4(moved - clamp(moved, ivec4(-WORD_GAP), ivec4(WORD_GAP)));
}

vec4 words_to_floats(uvec4 words)
{
  ivec4 numbers = ivec4(words);
  return intBitsToFloat(numbers + ((numbers >> 31) | 1) * WORD_GAP);
}
