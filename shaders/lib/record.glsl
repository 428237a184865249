/* A projected splat, and its 24 bytes in the record tables. */

struct Record {
  vec2 centre; /* pixels, from the bottom left */
  vec2 axis;   /* unit direction of the longer axis */
  vec2 sigma;  /* standard deviations along and across it, in pixels */
  float opacity; /* negative for a ring */
};

/* Half floats end at 65504 pixels, which a splat beside the camera exceeds. */
#define SIGMA_OCTAVES 28.0

uvec4 pack_record(Record record)
{
  /* The axis has no sign, so one number on a diamond gives it, without trigonometry. */
  vec2 axis = record.axis.y < 0.0 ? -record.axis : record.axis;
  uint turn = uint(32767.0 * axis.x / (abs(axis.x) + axis.y) + 32767.5);
  uvec2 octaves = uvec2(65535.0 * clamp((log2(record.sigma) + 1.0) / SIGMA_OCTAVES, 0.0, 1.0) + 0.5);
  return uvec4(floatBitsToUint(record.centre), octaves.x | (octaves.y << 16u), pack_half(record.opacity) | (turn << 16u));
}

Record unpack_record(uvec4 words)
{
  float turn = float(int(words.w >> 16u) - 32767) / 32767.0;
  Record record;
  record.centre = uintBitsToFloat(words.xy);
  record.axis = normalize(vec2(turn, 1.0 - abs(turn)));
  record.sigma = exp2(unpackUnorm2x16(words.z) * SIGMA_OCTAVES - 1.0);
  record.opacity = unpack_half(words.w);
  return record;
}

/* Nine bits a channel and a shared exponent: a splat's colour has no upper limit. */
uint pack_colour(vec3 colour)
{
  colour = clamp(colour, 0.0, 65536.0);
  float exponent = ceil(log2(max(max(colour.r, colour.g), max(colour.b, 1.0 / 256.0))));
  uvec3 steps = uvec3(colour * exp2(-exponent) * 511.0 + 0.5);
  return steps.r | (steps.g << 9u) | (steps.b << 18u) | (uint(exponent + 9.0) << 27u);
}

vec3 unpack_colour(uint word)
{
  uvec3 steps = uvec3(word, word >> 9u, word >> 18u) & 511u;
  return vec3(steps) * (exp2(float(word >> 27u) - 9.0) / 511.0);
}
