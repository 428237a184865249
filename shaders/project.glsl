/* Projects every splat of every copy of one data block: culls it, takes its covariance to the
 * screen through the Jacobian of the projection, and evaluates its colour. It writes a record
 * and a sort key, or only the key CULLED.
 *
 * During navigation, each thread takes a CLUSTER of neighbours in space, and merges those that
 * are too small to tell apart into one Gaussian with the same coverage, mean and spread. */

#include "lib/table.glsl"
#include "lib/rules.glsl"
#include "lib/record.glsl"
#include "lib/footprint.glsl"
#include "lib/stored_splat.glsl"

#define POINT_VARIANCE 0.3
#define POINT_OPACITY 12.0

/* One row of the table that addon/render/project.py builds for the copies. */
vec4 copy_row(uint copy, uint row)
{
  return texelFetch(copies, cell(copy * uint(COPY_ROWS) + row), 0);
}

bool is_cropped(uint copy, vec4 position)
{
  uint crop = uint(copy_row(copy, 5u).w), end = crop + uint(copy_row(copy, 6u).w);
  bool is_kept = true;
  for (; crop < end && is_kept; crop++) {
    uint row = crop * uint(CROP_ROWS);
    vec3 p = abs(vec3(dot(texelFetch(crops, cell(row), 0), position),
                      dot(texelFetch(crops, cell(row + 1u), 0), position),
                      dot(texelFetch(crops, cell(row + 2u), 0), position)));
    vec2 kind = texelFetch(crops, cell(row + 3u), 0).xy; /* is a sphere, keeps the inside */
    is_kept = ((kind.x != 0.0 ? dot(p, p) : max(max(p.x, p.y), p.z)) <= 1.0) == (kind.y != 0.0);
  }
  return !is_kept;
}

Footprint project(uint copy, uint splat)
{
  Footprint result;
  result.centre = vec2(0.0);
  result.covariance = vec3(1.0, 0.0, 1.0);
  result.determinant = 1.0;
  result.opacity = result.depth = 0.0;
  result.colour = vec3(0.0);

  ivec2 source = cell(splat);
  vec4 place = texelFetch(places, source, 0);
  vec4 to_x = copy_row(copy, 0u), to_y = copy_row(copy, 1u), to_z = copy_row(copy, 2u);
  vec4 position = vec4(place.xyz, 1.0);
  vec3 centre = vec3(dot(to_x, position), dot(to_y, position), dot(to_z, position));
  vec4 clip = projection * vec4(centre, 1.0);
  if (!(abs(clip.z) <= clip.w) || is_cropped(copy, position)) {
    return result;
  }

  uvec4 shape = floatBitsToUint(texelFetch(shapes, source, 0));
  vec4 style = copy_row(copy, 3u); /* display, size, opacity, bands */
  vec2 ndc = clip.xy / clip.w;
  vec2 limited = clamp(ndc, -JACOBIAN_LIMIT, JACOBIAN_LIMIT);
  mat4 rows = transpose(projection);
  vec2 zoom = 0.5 * style.y * growth * size / clip.w;
  mat3 to_object = mat3(to_x.xyz, to_y.xyz, to_z.xyz); /* for gradients, which use the transpose */
  mat3 axes = stored_axes(shape);
  /* The rows of the 2x3 map from the splat's unit sphere to pixels. */
  vec3 x = (to_object * (zoom.x * (rows[0].xyz - limited.x * rows[3].xyz))) * axes;
  vec3 y = (to_object * (zoom.y * (rows[1].xyz - limited.y * rows[3].xyz))) * axes;
  float sharp_determinant = dot(cross(x, y), cross(x, y));
  float opacity = unpackUnorm2x16(floatBitsToUint(place.w)).x * style.z;
  bool is_antialiased = copy_row(copy, 4u).w != 0.0;

  result.centre = (0.5 * ndc + 0.5) * size;
  result.depth = -centre.z;
  result.covariance = vec3(dot(x, x) + DILATION, dot(x, y), dot(y, y) + DILATION);
  result.determinant = sharp_determinant + DILATION * (dot(x, x) + dot(y, y) + DILATION);
  result.opacity = is_antialiased ? opacity * sqrt(sharp_determinant / result.determinant) : opacity;
  if (style.x == DISPLAY_POINTS) {
    result.covariance = vec3(1.0, 0.0, 1.0) * POINT_VARIANCE * max(style.y * style.y, 1.0);
    result.determinant = determinant_of(result.covariance);
    result.opacity = opacity < MIN_ALPHA ? 0.0 : POINT_OPACITY * style.z;
  }
  if (style.x == DISPLAY_RINGS) {
    result.opacity = opacity < MIN_ALPHA ? 0.0 : -style.z;
  }
  vec2 off_screen = abs(result.centre - 0.5 * size) - 0.5 * size;
  if (!all(lessThan(off_screen, WIDEST_REACH * sqrt(result.covariance.xz)))) {
    result.opacity = 0.0;
    return result;
  }

  vec3 sight = rows[3].z == 0.0 ? vec3(0.0, 0.0, -1.0) : centre;
  sight = vec3(dot(copy_row(copy, 4u).xyz, sight),
               dot(copy_row(copy, 5u).xyz, sight),
               dot(copy_row(copy, 6u).xyz, sight));
  sight *= inversesqrt(max(dot(sight, sight), 1e-30));
  vec3 colour = vec3(unpackHalf2x16(floatBitsToUint(place.w)).y, unpackHalf2x16(shape.w));
  vec4 grade = copy_row(copy, 7u); /* gains, saturation */
  colour = (colour + view_dependent_colour(source, sight, style.w)) * grade.rgb;
  result.colour = max(mix(vec3(dot(colour, LUMA)), colour, grade.w), 0.0);
  return result;
}

void store(uint index, Footprint footprint)
{
  ivec2 target = cell(uint(first) + index);
  float opacity = abs(footprint.opacity);
  vec2 reach = reach_of(opacity, fringe) * sqrt(footprint.covariance.xz);
  vec2 low = max(ceil(footprint.centre - reach - 0.5), vec2(0.0));
  vec2 high = min(floor(footprint.centre + reach - 0.5), size - 1.0);
  /* Written so that a NaN is culled. */
  bool is_seen = opacity >= MIN_ALPHA && footprint.determinant < 1e37 && all(lessThanEqual(low, high));
  imageStore(keys, target, vec4(is_seen ? footprint.depth : CULLED));
  if (is_seen) {
    imageStore(records, target, pack_record(record_of(footprint)));
    imageStore(colours, target, uvec4(pack_colour(footprint.colour), floatBitsToUint(footprint.depth), 0u, 0u));
#if TILE
    uvec2 corner = uvec2(low) / uint(TILE), span = uvec2(high) / uint(TILE) - corner + 1u;
    vec2 box = vec2(index_to_float(corner.x | corner.y << 16u), index_to_float(span.x | span.y << 16u));
    imageStore(boxes, target, box.xyxy);
#endif
  }
}

#if CLUSTER == 1
void main()
{
  uint index = GROUP_INDEX * gl_WorkGroupSize.x + gl_LocalInvocationID.x;
  if (index < uint(total)) {
    store(index, project(index / uint(count), index % uint(count) * uint(stride)));
  }
}
#else
void main()
{
  uint index = (GROUP_INDEX * gl_WorkGroupSize.x + gl_LocalInvocationID.x) * uint(CLUSTER);
  if (index >= uint(total)) {
    return;
  }
  Footprint parts[CLUSTER];
  bool is_small[CLUSTER];
  for (int i = 0; i < CLUSTER; i++) {
    uint row = min(index + uint(i), uint(total - 1));
    uint splat = float_to_index(texelFetch(neighbours, cell(row % uint(count) * uint(stride)), 0).x);
    parts[i] = project(row / uint(count), splat);
    is_small[i] = row == index + uint(i) && parts[i].opacity >= MIN_ALPHA &&
                  major_variance(parts[i].covariance) < merge_variance;
  }

  float coverage = 0.0, nearest = CULLED, farthest = -CULLED;
  float weights[CLUSTER];
  Footprint whole = parts[0];
  whole.centre = vec2(0.0);
  whole.colour = whole.covariance = vec3(0.0);
  whole.depth = 0.0;
  for (int i = 0; i < CLUSTER; i++) {
    float weight = parts[i].opacity * sqrt(parts[i].determinant);
    for (int j = 0; j < CLUSTER; j++) {
      bool is_in_front = j < i ? parts[j].depth <= parts[i].depth : parts[j].depth < parts[i].depth;
      weight *= j != i && is_small[j] && is_in_front ? 1.0 - overlap(parts[j], parts[i]) : 1.0;
    }
    weights[i] = is_small[i] ? weight : 0.0;
    if (is_small[i]) {
      coverage += weight;
      whole.centre += weight * parts[i].centre;
      whole.colour += weight * parts[i].colour;
      whole.depth += weight * parts[i].depth;
      nearest = min(nearest, parts[i].depth);
      farthest = max(farthest, parts[i].depth);
    }
  }
  coverage = max(coverage, 1e-9);
  whole.centre /= coverage;
  whole.colour /= coverage;
  whole.depth /= coverage;
  for (int i = 0; i < CLUSTER; i++) {
    vec2 d = parts[i].centre - whole.centre;
    whole.covariance += is_small[i] ? weights[i] / coverage * (parts[i].covariance + d.xxy * d.xyy) : vec3(0.0);
  }
  whole.determinant = determinant_of(whole.covariance);
  whole.opacity = coverage * inversesqrt(whole.determinant);

  /* Splats on different surfaces can line up on the screen, and others may lie between them. */
  float pixels_deep = (farthest - nearest) * 0.5 * size.y * projection[1][1] /
                      (projection[3][3] - projection[2][3] * whole.depth);
  bool is_merged = major_variance(whole.covariance) < merge_variance && abs(pixels_deep) < 2.0 * merge_variance;
  for (int i = 0; i < CLUSTER; i++) {
    Footprint part = parts[i];
    if (is_merged && is_small[i]) {
      part = whole;
      whole.opacity = 0.0;
    }
    if (index + uint(i) < uint(total)) {
      store(index + uint(i), part);
    }
  }
}
#endif
