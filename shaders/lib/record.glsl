/* A projected splat, and its 24 bytes in the record tables. */

struct Record {
  vec2 centre; /* pixels, from the bottom left */
  vec2 axis;   /* unit direction of the longer axis, never downwards */
  vec2 sigma;  /* standard deviations along and across it, in pixels */
  float opacity; /* negative for a ring */
};

/* Half floats end at 65504 pixels, which a splat beside the camera exceeds. */
#define SIGMA_OCTAVES 28.0

uvec4 pack_record(Record record)
{
  /* One number on half a diamond gives the axis, without trigonometry. */
  vec2 axis = record.axis;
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
  return vec3(steps) * (uintBitsToFloat(((word >> 27u) + 118u) << 23u) / 511.0);
}

/* A slant is how the view depth changes for each standard deviation along and across the axis, and then the
 * depth's own deviation at one pixel. That is often far smaller, so its square root is kept. */
uint pack_slant(vec3 slant)
{
  float exponent = clamp(ceil(log2(max(max(abs(slant.x), abs(slant.y)), max(slant.z, 1e-30)))), -40.0, 23.0);
  vec3 shares = clamp(slant * exp2(-exponent), -1.0, 1.0);
  uvec3 steps = uvec3(255.0 * vec3(shares.xy + 1.0, sqrt(shares.z)) + 0.5);
  return steps.x | (steps.y << 9u) | (steps.z << 18u) | (uint(exponent + 40.0) << 26u);
}

vec3 unpack_slant(uint word)
{
  vec3 steps = vec3(uvec3(word & 511u, (word >> 9u) & 511u, max((word >> 18u) & 255u, 1u))) / 255.0;
  return vec3(steps.xy - 1.0, steps.z * steps.z) * uintBitsToFloat(((word >> 26u) + 87u) << 23u);
}

/* The first and last pixel within `reach` of `centre`, along each axis. There is none where xy exceeds zw. */
vec4 pixels_within(vec2 centre, vec2 reach, vec2 picture_size)
{
  return vec4(max(ceil(centre - reach - 0.5), 0.0), min(floor(centre + reach - 0.5), picture_size - 1.0));
}

/* The standard deviations along the picture's axes. */
vec2 spread_of(Record record)
{
  return vec2(length(record.axis * record.sigma), length(record.axis.yx * record.sigma));
}
