/* Culls one splat, takes its covariance to the screen through the Jacobian of the projection, and colours it. */

/* Below 2^122, and so finite. It compares bits, because fast maths may drop a test for NaN. */
bool is_moderate(vec4 numbers)
{
  return all(lessThan(floatBitsToUint(numbers) & 0x7FFFFFFFu, uvec4(249u << 23u)));
}

Footprint project(uint copy, uint splat)
{
  Footprint shown;
  shown.centre = vec2(0.0);
  shown.covariance = vec3(1.0, 0.0, 1.0);
  shown.determinant = 1.0;
  shown.opacity = shown.depth = 0.0;
  shown.colour = vec3(0.0);

  ivec2 source = cell(splat);
  vec4 place = texelFetch(places, source, 0);
  vec4 to_x = copy_to_view(copy, 0u), to_y = copy_to_view(copy, 1u), to_z = copy_to_view(copy, 2u);
  vec4 position = vec4(place.xyz, 1.0);
  vec3 centre = vec3(dot(to_x, position), dot(to_y, position), dot(to_z, position));
  vec4 clip = projection * vec4(centre, 1.0);
  if (!(abs(clip.z) <= clip.w) || is_cropped(copy, position)) {
    return shown;
  }

  uvec4 shape = floats_to_words(texelFetch(shapes, source, 0));
  uint red_and_opacity = floats_to_words(place).w;
  vec2 ndc = clip.xy / clip.w;
  vec2 limited = clamp(ndc, -JACOBIAN_LIMIT, JACOBIAN_LIMIT);
  mat4 rows = transpose(projection);
  vec2 zoom = 0.5 * copy_size(copy) * growth * size / clip.w;
  mat3 to_object = mat3(to_x.xyz, to_y.xyz, to_z.xyz); /* for gradients, which use the transpose */
  mat3 axes = stored_axes(shape);
  /* The rows of the 2x3 map from the splat's unit sphere to pixels. */
  vec3 x = (to_object * (zoom.x * (rows[0].xyz - limited.x * rows[3].xyz))) * axes;
  vec3 y = (to_object * (zoom.y * (rows[1].xyz - limited.y * rows[3].xyz))) * axes;
  float sharp_determinant = dot(cross(x, y), cross(x, y));
  float opacity = float(red_and_opacity >> 16u) / TOP_STEPS * copy_opacity(copy);
  bool is_antialiased = copy_antialiased(copy) != 0.0;

  shown.centre = (0.5 * ndc + 0.5) * size;
  shown.depth = -centre.z;
  shown.covariance = vec3(dot(x, x) + DILATION, dot(x, y), dot(y, y) + DILATION);
  shown.determinant = sharp_determinant + DILATION * (dot(x, x) + dot(y, y) + DILATION);
  shown.opacity = is_antialiased ? opacity * sqrt(sharp_determinant / shown.determinant) : opacity;
  shown = displayed(copy, shown, opacity >= MIN_ALPHA);
  vec2 off_screen = abs(shown.centre - 0.5 * size) - 0.5 * size;
  if (!all(lessThan(off_screen, WIDEST_REACH * sqrt(shown.covariance.xz)))) {
    shown.opacity = 0.0;
    return shown;
  }

  vec3 sight = rows[3].z == 0.0 ? vec3(0.0, 0.0, -1.0) : centre;
  sight = vec3(dot(copy_to_sight(copy, 0u).xyz, sight),
               dot(copy_to_sight(copy, 1u).xyz, sight),
               dot(copy_to_sight(copy, 2u).xyz, sight));
  sight *= inversesqrt(max(dot(sight, sight), 1e-30));
  vec3 colour = vec3(unpack_half(red_and_opacity), unpack_half(shape.x), unpack_half(shape.y));
  colour = graded(copy, colour + view_dependent_colour(source, sight, int(copy_bands(copy))));
  shown.colour = max(colour, 0.0);
  if (!is_moderate(vec4(shown.centre, shown.determinant, shown.opacity)) || !is_moderate(vec4(colour, shown.depth))) {
    shown.opacity = 0.0;
  }
  return shown;
}
