/* Reads the layout that addon/render/store/packing.py writes. */

mat3 stored_axes(uvec4 shape)
{
  vec4 tops = vec4(ivec4(shape) >> 16) / TOP_STEPS;
  vec2 bottoms = vec2(ivec2(shape.zw << 16u) >> 16) / TOP_STEPS;
  /* The quaternion is stored as its stereographic projection, which is equally precise everywhere. */
  vec3 p = tops.xyz;
  float lift = 2.0 / (1.0 + dot(p, p));
  vec3 q = p * lift;
  float w = lift - 1.0;
  vec3 scale = exp2(LOG_SCALE_LIMIT * vec3(bottoms, tops.w));
  return mat3(
      2.0 * scale.x * vec3(0.5 - q.y * q.y - q.z * q.z, q.x * q.y + w * q.z, q.x * q.z - w * q.y),
      2.0 * scale.y * vec3(q.x * q.y - w * q.z, 0.5 - q.x * q.x - q.z * q.z, q.y * q.z + w * q.x),
      2.0 * scale.z * vec3(q.x * q.z + w * q.y, q.y * q.z - w * q.x, 0.5 - q.x * q.x - q.y * q.y));
}

/* Four coefficients of red, green and blue, one word a channel, against their basis values. */
vec3 weigh(uint red, uint green, uint blue, vec4 basis)
{
  return vec3(dot(unpackSnorm4x8(red), basis),
              dot(unpackSnorm4x8(green), basis),
              dot(unpackSnorm4x8(blue), basis));
}

/* What SH bands 1 to `bands` add to the colour seen along the unit direction d. */
vec3 view_dependent_colour(ivec2 at, vec3 d, int bands)
{
  if (bands < 1) {
    return vec3(0.0);
  }
  uvec4 a = floats_to_words(texelFetch(sh_1, at, 0));
  vec3 colour = weigh(a.x, a.y, a.z, 0.48860251 * vec4(0.0, -d.y, d.z, -d.x));
  if (bands >= 2) {
    vec3 s = d * d;
    uvec4 b = floats_to_words(texelFetch(sh_2, at, 0));
    colour += weigh(a.w, b.x, b.y, vec4(1.09254843 * d.x * d.y,
                                        -1.09254843 * d.y * d.z,
                                        0.31539157 * (3.0 * s.z - 1.0),
                                        -1.09254843 * d.x * d.z));
    vec4 ninth = unpackSnorm4x8(b.z);
    colour += ninth.rgb * 0.54627422 * (s.x - s.y);
    if (bands >= 3) {
      uvec4 c = floats_to_words(texelFetch(sh_3, at, 0));
      colour += weigh(c.x, c.y, c.z, vec4(-0.59004359 * d.y * (3.0 * s.x - s.y),
                                          2.89061144 * d.x * d.y * d.z,
                                          -0.45704580 * d.y * (5.0 * s.z - 1.0),
                                          0.37317633 * d.z * (5.0 * s.z - 3.0)));
      /* The last coefficient fills the bytes that these three words have left. */
      vec4 fourteenth = unpackSnorm4x8(b.w), fifteenth = unpackSnorm4x8(c.w);
      colour += fourteenth.rgb * -0.45704580 * d.x * (5.0 * s.z - 1.0) +
                fifteenth.rgb * 1.44530572 * d.z * (s.x - s.y) +
                vec3(ninth.a, fourteenth.a, fifteenth.a) * -0.59004359 * d.x * (s.x - 3.0 * s.y);
    }
  }
  /* The first bytes of a.x and a.y hold the coefficients' range. */
  return colour * unpack_half((a.x & 255u) | ((a.y & 255u) << 8u));
}
