/* Reads the layout that addon/render/store/packing.py writes. */

struct Stored {
  vec3 position;
  vec3 colour;
  mat3 axes;     /* from its unit sphere to object space */
  float opacity; /* of a merged splat, the sum of the optical depths of all that it stands for */
  float own;     /* the share of its variance that those have each, and that is not their spread */
  bool is_antialiased; /* whatever its capture's flag says */
};

/* A merged splat's opacity has these steps in an octave, from the lowest up, above 6 bits for `own`. */
#define OPACITY_STEPS 20.0
#define LOWEST_OPACITY_OCTAVE -9.0

/* The quaternion is stored as its stereographic projection, which is equally precise everywhere. */
mat3 turned_axes(vec3 p, vec3 scale)
{
  float lift = 2.0 / (1.0 + dot(p, p));
  vec3 q = p * lift;
  float w = lift - 1.0;
  return mat3(
      2.0 * scale.x * vec3(0.5 - q.y * q.y - q.z * q.z, q.x * q.y + w * q.z, q.x * q.z - w * q.y),
      2.0 * scale.y * vec3(q.x * q.y - w * q.z, 0.5 - q.x * q.x - q.z * q.z, q.y * q.z + w * q.x),
      2.0 * scale.z * vec3(q.x * q.z + w * q.y, q.y * q.z - w * q.x, 0.5 - q.x * q.x - q.y * q.y));
}

/* A merged splat has its deviations along x, y and z and their partial correlations, which need no eigenvectors. */
mat3 correlated_axes(vec3 p, vec3 scale)
{
  vec3 rest = sqrt(max(1.0 - p * p, 0.0));
  return mat3(scale * vec3(1.0, p.xy), scale * vec3(0.0, rest.x, p.z * rest.y), scale * vec3(0.0, 0.0, rest.y * rest.z));
}

Stored stored_splat(uint row)
{
  vec4 place = texelFetch(places, cell(row), 0);
  uvec4 shape = floats_to_words(texelFetch(shapes, cell(row), 0));
  uint red_and_opacity = floats_to_words(place).w, top = uint(abs(int(red_and_opacity) >> 16));
  vec4 tops = vec4(ivec4(shape) >> 16) / TOP_STEPS;
  vec3 scale = exp2(LOG_SCALE_LIMIT * vec3(vec2(ivec2(shape.zw << 16u) >> 16) / TOP_STEPS, tops.w));

  Stored splat;
  splat.position = place.xyz;
  splat.is_antialiased = int(red_and_opacity) < 0;
  splat.colour = vec3(unpack_half(red_and_opacity), unpack_half(shape.x), unpack_half(shape.y));
  if (stands_for > 1.0) {
    float own_root = float((top & 63u) + 1u) / 64.0;
    splat.axes = correlated_axes(tops.xyz, scale);
    splat.opacity = top == 0u ? 0.0 : exp2(float(top >> 6u) / OPACITY_STEPS + LOWEST_OPACITY_OCTAVE);
    splat.own = own_root * own_root;
  }
  else {
    splat.axes = turned_axes(tops.xyz, scale);
    splat.opacity = float(top) / TOP_STEPS;
    splat.own = 1.0;
  }
  return splat;
}

/* The signed bytes of the first two SH tables, and what a byte of 127 means. */
struct Harmonics {
  uvec4 a, b;
  float range;
};

/* A merged splat has only these two, with the high half of each byte, in one table. */
Harmonics stored_sh(uint row)
{
  Harmonics found;
  found.a = floats_to_words(texelFetch(sh_1, cell(row), 0));
  if (stands_for > 1.0) {
    found.b = (found.a << 4u) & 0xF0F0F0F0u;
    found.a &= 0xF0F0F0F0u;
    found.range = unpack_half(((found.a.x & 255u) << 8u) | ((found.a.y & 255u) << 4u) | (found.a.z & 255u));
  }
  else {
    found.b = floats_to_words(texelFetch(sh_2, cell(row), 0));
    found.range = unpack_half((found.a.x & 255u) | ((found.a.y & 255u) << 8u));
  }
  return found;
}

/* Four coefficients of red, green and blue, one word a channel, against their basis values. */
vec3 weigh(uint red, uint green, uint blue, vec4 basis)
{
  return vec3(dot(unpackSnorm4x8(red), basis),
              dot(unpackSnorm4x8(green), basis),
              dot(unpackSnorm4x8(blue), basis));
}

/* What SH bands 1 to `bands` add to the colour seen along the unit direction d. */
vec3 view_dependent_colour(uint row, vec3 d, int bands)
{
  if (bands < 1) {
    return vec3(0.0);
  }
  Harmonics harmonics = stored_sh(row);
  uvec4 a = harmonics.a, b = harmonics.b;
  vec3 colour = weigh(a.x, a.y, a.z, 0.48860251 * vec4(0.0, -d.y, d.z, -d.x));
  if (bands >= 2) {
    vec3 s = d * d;
    colour += weigh(a.w, b.x, b.y, vec4(1.09254843 * d.x * d.y,
                                        -1.09254843 * d.y * d.z,
                                        0.31539157 * (3.0 * s.z - 1.0),
                                        -1.09254843 * d.x * d.z));
    vec4 ninth = unpackSnorm4x8(b.z);
    colour += ninth.rgb * 0.54627422 * (s.x - s.y);
    if (bands >= 3 && stands_for == 1.0) {
      uvec4 c = floats_to_words(texelFetch(sh_3, cell(row), 0));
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
  return colour * harmonics.range;
}
