/* Lays the finished splat picture over the viewport. The picture holds premultiplied sRGB values,
 * and the viewport blends in linear light. Converting without first dividing by alpha would
 * leave a dark rim on soft edges. */

#include "lib/fullscreen.glsl"

#ifndef VERTEX
#  if OUTLINES
/* How much of a pixel is `ink`, if the rest is grey. */
float share_of(vec3 ink, vec3 pixel)
{
  vec2 wanted = ink.rg - ink.gb, found = pixel.rg - pixel.gb;
  float share = dot(found, wanted) / max(dot(wanted, wanted), 0.01);
  return distance(found, share * wanted) < 0.35 * share * length(wanted) ? min(1.5 * share, 1.0) : 0.0;
}

bool is_inside(ivec2 at, ivec2 extent)
{
  return all(greaterThanEqual(at, ivec2(0))) && all(lessThan(at, extent));
}

/* How much of a pixel is the outline of a mesh that the splats leave visible. */
float outline_at(ivec2 at)
{
  ivec2 in_overlays = at - ivec2(overlays_origin);
  if (!is_inside(in_overlays, textureSize(overlays, 0))) {
    return 0.0;
  }
  vec3 pixel = unpackUnorm4x8(floatBitsToUint(texelFetch(overlays, in_overlays, 0).x)).rgb;
  float share = max(share_of(active_colour, pixel), share_of(selected_colour, pixel));
  float mesh_beside = 0.0;
  for (int i = 0; share > 0.0 && i < 9; i++) {
    ivec2 beside = clamp(at + outline_width * ivec2(i % 3 - 1, i / 3 - 1), ivec2(0), textureSize(picture, 0) - 1);
    ivec2 in_depth = beside - ivec2(depth_origin);
    if (is_inside(in_depth, textureSize(scene_depth, 0)) && texelFetch(scene_depth, in_depth, 0).x < 1.0) {
      mesh_beside = max(mesh_beside, 1.0 - texelFetch(picture, beside, 0).a);
    }
  }
  return share * mesh_beside;
}
#  endif

void main()
{
  vec4 splats = texelFetch(picture, PIXEL_OF(picture), 0);
  vec3 colour = splats.rgb / max(splats.a, 1e-6);
  vec3 light = pow(colour, vec3(2.2)); /* not the sRGB curve: Blender shows this buffer with 1 / 2.2 */
  result = vec4(min(light, 1.0), 1.0) * min(splats.a, 1.0) * strength;
#  if OUTLINES
  result *= 1.0 - outline_at(PIXEL_OF(picture));
#  endif
}
#endif
