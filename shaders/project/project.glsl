/* Projects every splat of every copy of one data block: culls it, takes its covariance to the
 * screen through the Jacobian of the projection, and evaluates its colour. It writes a record
 * and a sort key, or only the key CULLED.
 *
 * During navigation, each thread takes a CLUSTER of neighbours in space, and merges those that
 * are too small to tell apart into one Gaussian with the same coverage, mean and spread. */

#include "lib/table.glsl"
#include "lib/words.glsl"
#include "lib/halves.glsl"
#include "lib/rules.glsl"
#include "lib/record.glsl"
#include "project/footprint.glsl"
#include "project/stored_splat.glsl"

#define POINT_VARIANCE 0.3
#define POINT_OPACITY 12.0

/* One row of the table that addon/render/passes/project.py builds for the copies. */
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
  vec4 to_x = copy_row(copy, 0u), to_y = copy_row(copy, 1u), to_z = copy_row(copy, 2u);
  vec4 position = vec4(place.xyz, 1.0);
  vec3 centre = vec3(dot(to_x, position), dot(to_y, position), dot(to_z, position));
  vec4 clip = projection * vec4(centre, 1.0);
  if (!(abs(clip.z) <= clip.w) || is_cropped(copy, position)) {
    return shown;
  }

  uvec4 shape = floats_to_words(texelFetch(shapes, source, 0));
  uint red_and_opacity = floats_to_words(place).w;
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
  float opacity = float(red_and_opacity >> 16u) / TOP_STEPS * style.z;
  bool is_antialiased = copy_row(copy, 4u).w != 0.0;

  shown.centre = (0.5 * ndc + 0.5) * size;
  shown.depth = -centre.z;
  shown.covariance = vec3(dot(x, x) + DILATION, dot(x, y), dot(y, y) + DILATION);
  shown.determinant = sharp_determinant + DILATION * (dot(x, x) + dot(y, y) + DILATION);
  shown.opacity = is_antialiased ? opacity * sqrt(sharp_determinant / shown.determinant) : opacity;
  if (style.x == DISPLAY_POINTS) {
    shown.covariance = vec3(1.0, 0.0, 1.0) * POINT_VARIANCE * max(style.y * style.y, 1.0);
    shown.determinant = determinant_of(shown.covariance);
    shown.opacity = opacity < MIN_ALPHA ? 0.0 : POINT_OPACITY * style.z;
  }
  if (style.x == DISPLAY_RINGS) {
    shown.opacity = opacity < MIN_ALPHA ? 0.0 : -style.z;
  }
  vec2 off_screen = abs(shown.centre - 0.5 * size) - 0.5 * size;
  if (!all(lessThan(off_screen, WIDEST_REACH * sqrt(shown.covariance.xz)))) {
    shown.opacity = 0.0;
    return shown;
  }

  vec3 sight = rows[3].z == 0.0 ? vec3(0.0, 0.0, -1.0) : centre;
  sight = vec3(dot(copy_row(copy, 4u).xyz, sight),
               dot(copy_row(copy, 5u).xyz, sight),
               dot(copy_row(copy, 6u).xyz, sight));
  sight *= inversesqrt(max(dot(sight, sight), 1e-30));
  vec3 colour = vec3(unpack_half(red_and_opacity), unpack_half(shape.x), unpack_half(shape.y));
  vec4 grade = copy_row(copy, 7u); /* gains, saturation */
  colour = (colour + view_dependent_colour(source, sight, int(style.w))) * grade.rgb;
  shown.colour = max(mix(vec3(dot(colour, LUMA)), colour, grade.w), 0.0);
  if (!is_moderate(vec4(shown.centre, shown.determinant, shown.opacity)) || !is_moderate(vec4(colour, shown.depth))) {
    shown.opacity = 0.0;
  }
  return shown;
}

#if GROUP_SIZE
#  define WRITE(output_name, texel) imageStore(output_name, cell(uint(first) + index), texel)
#else
#  define WRITE(output_name, texel) output_name = texel
#endif

void store(uint index, Footprint footprint)
{
  float opacity = abs(footprint.opacity);
  vec2 reach = reach_of(opacity, fringe) * sqrt(footprint.covariance.xz);
  vec2 low = max(ceil(footprint.centre - reach - 0.5), vec2(0.0));
  vec2 high = min(floor(footprint.centre + reach - 0.5), size - 1.0);
  bool is_seen = opacity >= MIN_ALPHA && all(lessThanEqual(low, high));
  WRITE(keys, vec4(is_seen ? footprint.depth : CULLED));
  if (is_seen) {
    WRITE(records, pack_record(record_of(footprint)));
    WRITE(colours, uvec4(pack_colour(footprint.colour), floatBitsToUint(footprint.depth), 0u, 0u));
#if TILE
    uvec2 start = uvec2(low) / uint(TILE), span = uvec2(high) / uint(TILE) - start + 1u;
    vec2 box = vec2(index_to_float(start.x | start.y << 16u), index_to_float(span.x | span.y << 16u));
    WRITE(boxes, box.xyxy);
#endif
  }
}

void project_alone(uint index)
{
  store(index, project(index / uint(count), index % uint(count)));
}

#if !GROUP_SIZE
void main()
{
  int index = int(gl_FragCoord.y) * TABLE_WIDTH + int(gl_FragCoord.x) - first;
  if (index >= 0 && index < total) {
    project_alone(uint(index));
  }
  else {
    discard;
  }
}
#elif CLUSTER == 1
void main()
{
  if (THREAD_INDEX < uint(total)) {
    project_alone(THREAD_INDEX);
  }
}
#else
void main()
{
  uint index = THREAD_INDEX * uint(CLUSTER);
  if (index >= uint(total)) {
    return;
  }
  Footprint parts[CLUSTER];
  bool is_small[CLUSTER];
  for (int i = 0; i < CLUSTER; i++) {
    uint row = min(index + uint(i), uint(total - 1));
    uint splat = float_to_index(texelFetch(neighbours, cell(row % uint(count)), 0).x);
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
