/* Takes apart a pixel of Blender's overlay buffer. Its alpha is that of the overlays alone, but its colour also
 * holds the background, which only a neighbour without ink can tell. */

#define SOLID 0.98

struct Pixel {
  vec4 whole;
  vec4 plain;    /* the same without thin ink: the background, and any broad overlay such as an image */
  vec4 ink;      /* premultiplied; over `plain`, it gives `whole` */
  bool is_thick; /* part of an opaque shape that is wider than a line */
};

/* Still in sRGB. See `Patch` in addon/render/passes/overlays.py. */
vec4 overlay_at(ivec2 at)
{
  ivec2 texel = clamp(at - ivec2(overlays_origin), ivec2(0), textureSize(overlays, 0) - 1);
  vec4 bytes = unpackUnorm4x8(floatBitsToUint(texelFetch(overlays, texel, 0).x) << 1u);
  return vec4(bytes.rgb, clamp((255.0 * bytes.a - 1.0) / 253.0, 0.0, 1.0));
}

/* Four pixels around, of which a line in any direction leaves two clear. */
ivec2 beside(ivec2 at, int turn)
{
  return at + line_width * (turn % 2 == 0 ? ivec2(REACH, 1) : ivec2(-1, REACH)) * (turn < 2 ? 1 : -1);
}

vec4 in_light(vec4 stored)
{
  vec3 curved = pow((stored.rgb + 0.055) / 1.055, vec3(2.4));
  return vec4(mix(stored.rgb / 12.92, curved, step(0.04045, stored.rgb)), stored.a);
}

/* How far an alpha is from those that need no ink to explain them: none, and that of the camera's images. */
float excess_of(float alpha)
{
  return min(alpha, abs(alpha - image_alpha));
}

Pixel pixel_at(ivec2 at)
{
  vec4 whole = overlay_at(at), plain = whole;
  float best = 9.0, densest = 0.0;
  for (int turn = 0; turn < 4; turn++) {
    vec4 other = overlay_at(beside(at, turn));
    float score = excess_of(other.a) + 0.002 * dot(abs(other - whole), vec4(1.0));
    plain = score < best ? other : plain;
    best = min(best, score);
    densest = max(densest, other.a);
  }
  bool is_inked = excess_of(whole.a) > excess_of(plain.a);
  float share = is_inked ? max(whole.a - plain.a, 0.0) / max(1.0 - plain.a, 1e-3) : 0.0;
  Pixel pixel;
  pixel.whole = in_light(whole);
  pixel.plain = is_inked ? in_light(plain) : pixel.whole;
  pixel.ink = vec4(pixel.whole.rgb - (1.0 - share) * pixel.plain.rgb, share);
  pixel.is_thick = min(whole.a, densest) > SOLID;
  return pixel;
}

/* Whether the ink is a mix of these two colours. The fainter it is, the less its bytes say. */
bool is_ink_between(Pixel pixel, vec3 one, vec3 other, float tolerance)
{
  float share = max(pixel.ink.a, 1e-3), showing = has_front_image != 0 ? max(1.0 - pixel.plain.a, 0.02) : 1.0;
  vec3 colour = (pixel.whole.rgb - pixel.plain.rgb) / (share * showing) + (showing < 1.0 ? sky : pixel.plain.rgb);
  vec3 along = other - one;
  vec3 nearest = one + along * clamp(dot(colour - one, along) / max(dot(along, along), 1e-6), 0.0, 1.0);
  return distance(colour, nearest) < tolerance + (showing < 1.0 ? 0.03 : 0.006) / share;
}

bool is_grid(Pixel pixel)
{
  float tolerance = 0.3 * length(grid_ink);
  bool is_axis = is_ink_between(pixel, grid_ink, x_ink, tolerance) || is_ink_between(pixel, grid_ink, y_ink, tolerance);
  return pixel.ink.a > 0.0 && !pixel.is_thick && (is_axis || is_ink_between(pixel, grid_ink, major_ink, tolerance));
}

/* Blender smooths the grid's lines together with an image that covers them, which leaves no colour to go by. */
bool may_be_grid(Pixel pixel)
{
  bool is_veiled = has_front_image != 0 && pixel.plain.a > 0.0 && pixel.whole.a != pixel.plain.a;
  return is_grid(pixel) || (is_veiled && !pixel.is_thick);
}
