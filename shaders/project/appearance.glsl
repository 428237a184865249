/* The GLSL form of addon/core/appearance.py. The size and the opacity go into the ellipse. */

#define POINT_VARIANCE 0.3
#define POINT_OPACITY 12.0

bool is_cropped(uint copy, vec4 position)
{
  uint crop = uint(copy_first_crop(copy)), end = crop + uint(copy_crop_count(copy));
  bool is_kept = true;
  for (; crop < end && is_kept; crop++) {
    vec3 p = abs(vec3(dot(crop_to_unit(crop, 0u), position),
                      dot(crop_to_unit(crop, 1u), position),
                      dot(crop_to_unit(crop, 2u), position)));
    float extent = crop_is_sphere(crop) != 0.0 ? dot(p, p) : max(max(p.x, p.y), p.z);
    is_kept = (extent <= 1.0) == (crop_keeps_inside(crop) != 0.0);
  }
  return !is_kept;
}

vec3 graded(uint copy, vec3 colour)
{
  colour *= copy_gains(copy);
  return mix(vec3(dot(colour, LUMA)), colour, copy_saturation(copy));
}

/* A splat that has the highlight's colour already turns pale instead. */
vec3 highlighted(uint copy, vec3 colour)
{
  vec4 highlight = copy_highlight(copy);
  vec3 own = clamp(colour, 0.0, 1.0);
  vec3 aim = mix(vec3(1.0), highlight.rgb, clamp(8.0 * length(own - highlight.rgb) - 2.4, 0.0, 1.0));
  return highlight.a > 0.0 ? mix(own, aim, highlight.a) : colour;
}

Footprint displayed(uint copy, Footprint splat, bool is_seen)
{
  if (copy_display(copy) == DISPLAY_POINTS) {
    splat.covariance = vec3(1.0, 0.0, 1.0) * POINT_VARIANCE * max(copy_size(copy) * copy_size(copy), 1.0);
    splat.determinant = determinant_of(splat.covariance);
    splat.opacity = is_seen ? POINT_OPACITY * copy_opacity(copy) : 0.0;
  }
  if (copy_display(copy) == DISPLAY_RINGS) {
    splat.opacity = is_seen ? -copy_opacity(copy) : 0.0;
  }
  splat.leaning *= float(copy_display(copy) == DISPLAY_SPLATS);
  return splat;
}
