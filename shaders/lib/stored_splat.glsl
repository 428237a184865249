/* Reads the layout that addon/render/packing.py writes. */

mat3 stored_axes(uvec4 shape)
{
  /* The quaternion is stored as its stereographic projection, which is equally precise everywhere. */
  vec3 p = vec3(unpackSnorm2x16(shape.x), unpackSnorm2x16(shape.y).x);
  float lift = 2.0 / (1.0 + dot(p, p));
  vec3 q = p * lift;
  float w = lift - 1.0;
  vec3 scale = exp2(LOG_SCALE_LIMIT * vec3(unpackSnorm2x16(shape.y).y, unpackSnorm2x16(shape.z)));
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

/* What SH bands 1 and up add to the colour seen along the unit direction d. */
vec3 view_dependent_colour(ivec2 at, vec3 d, float bands)
{
  vec3 colour = vec3(0.0);
#if DEGREE >= 1
  uvec4 a = floatBitsToUint(texelFetch(sh_1, at, 0));
  vec3 band_1 = 0.48860251 * step(1.0, bands) * vec3(-d.y, d.z, -d.x);
  /* The first bytes of a.x and a.y hold the coefficients' range. */
  float range = unpackHalf2x16((a.x & 255u) | ((a.y & 255u) << 8u)).x;
  colour += weigh(a.x, a.y, a.z, vec4(0.0, band_1));
#  if DEGREE >= 2
  vec3 s = d * d;
  uvec4 b = floatBitsToUint(texelFetch(sh_2, at, 0));
  vec4 band_2 = step(2.0, bands) * vec4(1.09254843 * d.x * d.y,
                                        -1.09254843 * d.y * d.z,
                                        0.31539157 * (3.0 * s.z - 1.0),
                                        -1.09254843 * d.x * d.z);
  float last_of_band_2 = step(2.0, bands) * 0.54627422 * (s.x - s.y);
  colour += weigh(a.w, b.x, b.y, band_2);
#    if DEGREE == 2
  colour += unpackSnorm4x8(b.z).xyz * last_of_band_2;
#    else
  uvec4 c = floatBitsToUint(texelFetch(sh_3, at, 0));
  vec3 band_3_start = step(3.0, bands) * vec3(-0.59004359 * d.y * (3.0 * s.x - s.y),
                                              2.89061144 * d.x * d.y * d.z,
                                              -0.45704580 * d.y * (5.0 * s.z - 1.0));
  vec4 band_3_end = step(3.0, bands) * vec4(0.37317633 * d.z * (5.0 * s.z - 3.0),
                                            -0.45704580 * d.x * (5.0 * s.z - 1.0),
                                            1.44530572 * d.z * (s.x - s.y),
                                            -0.59004359 * d.x * (s.x - 3.0 * s.y));
  colour += weigh(b.z, b.w, c.x, vec4(last_of_band_2, band_3_start));
  colour += weigh(c.y, c.z, c.w, band_3_end);
#    endif
#  endif
  colour *= range;
#endif
  return colour;
}
