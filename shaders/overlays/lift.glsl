/* Composites a pixel anew, with as much of its overlay above the splats as would show above a mesh. Without MARKS,
 * that is the grid and a camera's image. */

#include "lib/marks.glsl"

#ifndef VERTEX
#include "composite/light.glsl"
#include "overlays/depth.glsl"
#include "overlays/ink.glsl"

#define HAZE 0.2            /* the alpha of the grid where its lines merge */
#define HIDDEN_OUTLINE 0.35 /* what Blender leaves of an outline behind a mesh */

vec4 picture_at(ivec2 at)
{
  return texelFetch(picture, clamp(at, ivec2(0), textureSize(picture, 0) - 1), 0);
}

/* Not where a mesh is nearer than the floor, nor in a square without ink. */
bool is_probing(ivec2 probe)
{
  float depth = stored_depth_at(probe);
  return depth < 1.0 && abs(depth - depth_on(probe_plane, probe)) < 3e-7;
}

/* A probe lacks the splats beyond the floor, and takes them from its neighbours. */
vec4 mended(ivec2 probe, vec4 own)
{
  vec4 row = picture_at(probe + ivec2(1, 0)) + picture_at(probe - ivec2(1, 0));
  vec4 column = picture_at(probe + ivec2(0, 1)) + picture_at(probe - ivec2(0, 1));
  return own + (row + column) * max(0.5 * max(row.a, column.a) - own.a, 0.0) / max(row.a + column.a, 1e-6);
}

/* A probe has lost the scene's depth, which its neighbours still have. */
float depth_at(ivec2 at)
{
  float depth = stored_depth_at(at);
  if (all(equal(at, probe_of(at)))) {
    depth = min(min(stored_depth_at(at + ivec2(1, 0)), stored_depth_at(at - ivec2(1, 0))),
                min(stored_depth_at(at + ivec2(0, 1)), stored_depth_at(at - ivec2(0, 1))));
  }
  return depth;
}

#if MARKS
/* On or beside a wire that has depth, by which the splats already hide it or not. Where other ink is close, the two
 * cannot be told apart, and a bit of hidden wire is better than a hole in a letter. */
bool is_wire(ivec2 at, Pixel pixel)
{
  bool is_found = false;
  float own = depth_at(at);
  for (int turn = 0; turn < 4; turn++) {
    ivec2 across = line_width * (turn < 3 ? ivec2(1, turn - 1) : ivec2(0, 1));
    ivec2 one = at - REACH * across, other = at + REACH * across;
    float nearest = min(own, min(depth_at(at - across), depth_at(at + across)));
    bool is_thin = nearest + wire_gap.x + wire_gap.y * nearest < min(depth_at(one), depth_at(other));
    bool is_alone = max(overlay_at(one).a, overlay_at(other).a) < pixel.plain.a + 0.3;
    is_found = is_found || (is_thin && is_alone && !is_on_floor(at, nearest));
  }
  return is_found;
}

/* An outline has no depth, and shows as the mesh beside it does. */
float outline_showing(ivec2 at, Pixel pixel)
{
  float showing = 0.0;
  for (int i = 0; i < 9; i++) {
    ivec2 other = at + outline_width * ivec2(i % 3 - 1, i / 3 - 1);
    showing = max(showing, depth_at(other) < 1.0 ? mix(1.0, HIDDEN_OUTLINE, picture_at(other).a) : 0.0);
  }
  bool is_outline = is_ink_between(pixel, active_ink, selected_ink, 0.2) ||
                    is_ink_between(pixel, dragged_ink, dragged_ink, 0.2);
  return is_outline ? showing : 0.0;
}
#endif

/* The alpha is negative if the pixel stays as it is. */
vec4 lifted_at(ivec2 at, bool has_probe)
{
  Pixel pixel = pixel_at(at);
  ivec2 probe = probe_of(at);
  bool is_probe = has_probe && all(equal(at, probe));
#if MARKS
  bool is_haze = pixel.plain.a > 0.0 && pixel.whole.a < HAZE;
  bool is_hideable = kind != float(STROKE) && (is_haze || is_grid(pixel) || (is_wire(at, pixel) && !pixel.is_thick));
  float showing = is_hideable ? 0.0 : kind == float(OUTLINE) ? outline_showing(at, pixel) : 1.0;
  bool lifts_plain = kind != float(OUTLINE) && pixel.plain.a > (has_back_image != 0 ? SOLID : HAZE);
  bool is_changed = showing > 0.0 || (lifts_plain && has_front_image == 0);
  lifts_plain = lifts_plain || has_front_image != 0;
#else
  float showing = has_probe && may_be_grid(pixel) ? 1.0 - strength * picture_at(probe).a : 0.0;
  bool lifts_plain = has_front_image != 0;
  bool is_changed = is_probe || showing > 0.0 || lifts_plain;
#endif
  vec4 own = picture_at(at), splats = strength * light_of(is_probe ? mended(at, own) : own), plain = pixel.plain;
  vec4 beneath = splats + (1.0 - splats.a) * plain;
  if (lifts_plain && plain.a > 0.0) {
    vec3 background = min(depth_at(at) < 1.0 ? vec3(0.0) : (1.0 - plain.a) * sky, plain.rgb);
    beneath = plain + (1.0 - plain.a) * splats - splats.a * vec4(background, 0.0);
  }
  /* What shows through the splats anyway stays as it is, even where the neighbours have misled. */
  float through = 1.0 - splats.a, lifted = max(showing - through, 0.0);
  vec4 splat_colour = (beneath - through * plain) / max(splats.a, 1e-6);
  vec4 above = clamp(pixel.ink, 0.0, pixel.ink.a) - pixel.ink.a * splat_colour;
  return is_changed ? max(beneath + through * (pixel.whole - plain) + lifted * above, 0.0) : vec4(-1.0);
}

void main()
{
  ivec2 at = ivec2(gl_FragCoord.xy);
  bool has_probe = is_probing(probe_of(at));
  vec4 changed = vec4(-1.0);
  if (MARKS != 0 ? overlay_at(at).a > 0.0 : has_probe || has_front_image != 0) {
    changed = lifted_at(at, has_probe);
  }
  if (changed.a < 0.0) {
    discard;
  }
  result = changed;
}
#endif
