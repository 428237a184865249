/* From the losses in each lane to the share of a stored colour that shadows take, and the surface's view depth.
 * A texel stands for the corner that its pixel shares with the next three. */

#include "shadows/area.glsl"

#ifndef VERTEX
#include "lib/table.glsl"
#include "generated/lamps"

#  define LENS_SAMPLES 16

float light_of(uint lamp, vec3 viewed)
{
  vec4 point = vec4(viewed, 1.0), cone = lamp_cone(lamp);
  vec3 own = vec3(dot(lamp_from_view(lamp, 0u), point), dot(lamp_from_view(lamp, 1u), point), dot(lamp_from_view(lamp, 2u), point));
  float along = -own.z / max(length(vec3(own.xy * cone.zw, own.z)), 1e-15);
  float within = smoothstep(0.0, 1.0, (along - cone.x) / max((1.0 - cone.x) * cone.y, 1e-4));
  return lamp_power(lamp) * (lamp_is_sun(lamp) != 0.0 ? 1.0 : within / max(dot(own, own), 1e-8));
}

vec4 losses_at(ivec2 pixel, int layer)
{
  ivec2 extent = textureSize(surface, 0);
  return min(texelFetch(losses, clamp(pixel, ivec2(0), extent - 1) + ivec2(0, layer * extent.y), 0), 1.0);
}

/* Over a block of four, or over several within the lens's circle of blur. */
vec4 mean_losses(ivec2 pixel, int layer, float blur)
{
  int count = blur > 0.5 ? LENS_SAMPLES : 1;
  vec2 arrow = start_of(pixel);
  vec4 sum = vec4(0.0);
  for (int i = 0; i < count; i++) {
    ivec2 at = pixel + ivec2(floor(0.5 + blur * sqrt((float(i) + 0.5) / float(count)) * arrow));
    sum += losses_at(at, layer) + losses_at(at + ivec2(1, 0), layer) + losses_at(at + ivec2(0, 1), layer) + losses_at(at + 1, layer);
    arrow = turned(arrow, GOLDEN_TURN);
  }
  return sum / float(4 * count);
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec4 sums = texelFetch(surface, pixel, 0);
  vec3 viewed = place_of(sums, pixel, to_view);
  float blur = min(lens.x * abs(-viewed.z / lens.y - 1.0) / (is_perspective != 0 ? -viewed.z : 1.0), WIDEST_BLUR);
  vec4 lanes = mean_losses(pixel, 0, blur);
  /* Contact is drawn stronger than it is, since a capture's fuzz covers the crease, where it would be darkest. */
  float open = 1.0 - lanes.x, contact = 1.0 - open * open * open, light = AMBIENT, lost = 0.0;
  for (int lane = 1; lane <= lamps; lane++) {
    for (int turn = 0; turn < int(lane == 4); turn++) {
      lanes = mean_losses(pixel, 1, blur);
    }
    float own = light_of(uint(lane - 1), viewed);
    light += own;
    lost += own * dot(lanes, vec4(equal(ivec4(lane & 3), ivec4(0, 1, 2, 3))));
  }
  if (sums.y <= 0.0 || contact + lost <= 0.0) {
    result = vec4(0.0, -viewed.z, 0.0, 0.0);
  }
  else {
    float lit = (1.0 - DARKEST * contact) * (1.0 - DARKEST * lost / light);
    result = vec4(max(1.0 - pow(lit, sums.y / sums.z / GAMMA), 0.0), -viewed.z, 0.0, 0.0);
  }
}
#endif
