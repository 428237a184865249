/* Culls one splat, takes its covariance to the screen through the Jacobian of the projection, and colours it. */

/* Below 2^122, and so finite. It compares bits, because fast maths may drop a test for NaN. */
bool is_moderate(vec4 numbers)
{
  return all(lessThan(floatBitsToUint(numbers) & 0x7FFFFFFFu, uvec4(249u << 23u)));
}

/* The opacity of one splat that hides as much as this sum of optical depths. It inverts `density_of`. */
float stacked(float density)
{
  return density * mix(0.3, 1.0, exp2(-0.7 * density));
}

Footprint widened(Footprint splat, vec2 variance)
{
  splat.determinant += dot(variance.yx, splat.covariance.xz) + variance.x * variance.y;
  splat.covariance.xz += variance;
  return splat;
}

Footprint through_lens(Footprint splat, float w)
{
  vec2 radius = 0.25 * aperture * vec2(projection[0][0], projection[1][1]) * size * (splat.depth / focus - 1.0) / w;
  Footprint blurred = widened(splat, 0.25 * radius * radius);
  blurred.opacity *= sqrt(splat.determinant / blurred.determinant);
  return blurred;
}

Footprint project(uint copy, uint row)
{
  Footprint shown;
  shown.centre = vec2(0.0);
  shown.covariance = vec3(1.0, 0.0, 1.0);
  shown.determinant = 1.0;
  shown.opacity = shown.depth = 0.0;
  shown.colour = shown.leaning = vec3(0.0);

  Stored splat = stored_splat(row);
  vec4 to_x = copy_to_view(copy, 0u), to_y = copy_to_view(copy, 1u), to_z = copy_to_view(copy, 2u);
  vec4 position = vec4(splat.position, 1.0);
  vec3 centre = vec3(dot(to_x, position), dot(to_y, position), dot(to_z, position));
  vec4 clip = projection * vec4(centre, 1.0);
  uint mark = marks_of(row);
  if (!(abs(clip.z) <= clip.w) || (mark & HIDDEN_BIT) != 0u || is_cropped(copy, position)) {
    return shown;
  }

  vec2 ndc = clip.xy / clip.w;
  vec2 limited = clamp(ndc, -JACOBIAN_LIMIT, JACOBIAN_LIMIT);
  vec3 ahead = vec3(0.0, 0.0, -1.0);
  if (copy_in_face(copy) != 0.0) {
    /* So that a panorama's faces agree, depth is the distance from the eye. A large splat beside the eye would smear
     * over one face and not the next, so the farther out it is, the nearer to the middle its Jacobian is taken. */
    float beyond = max(max(abs(ndc.x), abs(ndc.y)), 1.0);
    limited = ndc / beyond / beyond;
    ahead = normalize(centre);
  }
  mat4 rows = transpose(projection);
  /* Splat Size scales the splats that a merged one stands for, and not their spread. */
  float own = splat.own * (copy_size(copy) * growth) * (copy_size(copy) * growth), whole = own + (1.0 - splat.own);
  own /= max(whole, 1e-30);
  vec2 zoom = 0.5 * sqrt(whole) * size / clip.w;
  mat3 to_object = mat3(to_x.xyz, to_y.xyz, to_z.xyz); /* for gradients, which use the transpose */
  /* The rows of the map from the splat's unit sphere to pixels and view depth. */
  vec3 x = (to_object * (zoom.x * (rows[0].xyz - limited.x * rows[3].xyz))) * splat.axes;
  vec3 y = (to_object * (zoom.y * (rows[1].xyz - limited.y * rows[3].xyz))) * splat.axes;
  vec3 z = (to_object * (sqrt(whole) * ahead)) * splat.axes;

  shown.centre = (0.5 * ndc + 0.5) * size;
  shown.depth = dot(ahead, centre);
  shown.leaning = vec3(dot(x, z), dot(y, z), dot(z, z));
  shown.covariance = vec3(dot(x, x), dot(x, y), dot(y, y));
  shown.determinant = dot(cross(x, y), cross(x, y));
  Footprint each = shown;
  each.covariance *= own;
  each.determinant *= own * own;
  /* In a shrunk picture it covers as much as in the whole one, spread over at least a pixel. */
  float dilation = DILATION / (shrink * shrink), dilated_determinant = widened(each, vec2(dilation)).determinant;
  each = widened(each, vec2(copy_antialiased(copy) != 0.0 || splat.is_antialiased ? 0.0 : dilation));
  shown = widened(shown, vec2(DILATION));
  float opacity = splat.opacity * copy_opacity(copy);
  shown.opacity = opacity * sqrt(each.determinant / shown.determinant);
  if (stands_for > 1.0) {
    /* Each of its splats would have lost what is fainter than MIN_ALPHA. */
    float peak = opacity / stands_for * sqrt(each.determinant / dilated_determinant);
    shown.opacity = stacked(shown.opacity * (1.0 - MIN_ALPHA / max(peak, MIN_ALPHA)));
  }
  shown = displayed(copy, through_lens(shown, clip.w), opacity >= MIN_ALPHA);
  vec2 off_screen = abs(shown.centre - 0.5 * size) - 0.5 * size;
  if (!all(lessThan(off_screen, WIDEST_REACH * sqrt(shown.covariance.xz))) || abs(shown.opacity) < MIN_ALPHA) {
    shown.opacity = 0.0;
    return shown;
  }

  vec3 sight = rows[3].z == 0.0 ? vec3(0.0, 0.0, -1.0) : centre;
  sight = vec3(dot(copy_to_sight(copy, 0u).xyz, sight),
               dot(copy_to_sight(copy, 1u).xyz, sight),
               dot(copy_to_sight(copy, 2u).xyz, sight));
  sight *= inversesqrt(max(dot(sight, sight), 1e-30));
  vec3 colour = graded(copy, splat.colour + view_dependent_colour(row, sight, int(copy_bands(copy))));
  colour = (mark & SELECTED_BIT) != 0u ? highlighted(copy, colour) : colour;
  shown.colour = is_surface != 0 ? vec3(copy_shadows(copy)) : max(colour, 0.0);
  if (!is_moderate(vec4(shown.centre, shown.determinant, shown.opacity)) || !is_moderate(vec4(colour, shown.depth))) {
    shown.opacity = 0.0;
  }
  return shown;
}
