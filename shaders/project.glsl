/* Projects every splat of every copy of one data block: culls it, takes its covariance to the
 * screen through the Jacobian of the projection, and evaluates its colour. It writes a record
 * and a sort key, or only the key CULLED. */

#include "lib/table.glsl"
#include "lib/rules.glsl"
#include "lib/record.glsl"
#include "lib/stored_splat.glsl"

#define POINT_SIGMA 0.55
#define POINT_OPACITY 12.0

/* One row of the table that addon/render/project.py builds for the copies. */
vec4 copy_row(uint copy, uint row)
{
  return texelFetch(copies, cell(copy * uint(COPY_ROWS) + row), 0);
}

/* `x` and `y` are the rows of the 2x3 map from the splat's unit sphere to pixels. */
Record footprint(vec3 x, vec3 y, float opacity, bool antialiased)
{
  float xx = dot(x, x), xy = dot(x, y), yy = dot(y, y);
  /* xx * yy - xy * xy would cancel to noise for a long, thin splat. */
  vec3 area = cross(x, y);
  float sharp_determinant = dot(area, area);
  float determinant = sharp_determinant + DILATION * (xx + yy + DILATION);
  float skew = 0.5 * (xx - yy);
  float spread = length(vec2(skew, xy));
  float major = 0.5 * (xx + yy) + DILATION + spread;
  vec2 axis = skew >= 0.0 ? vec2(spread + skew, xy) : vec2(xy, spread - skew);

  Record record;
  record.axis = spread > 1e-9 ? normalize(axis) : vec2(1.0, 0.0);
  record.sigma = sqrt(vec2(major, determinant / major));
  record.opacity = antialiased ? opacity * sqrt(sharp_determinant / determinant) : opacity;
  return record;
}

/* The lowest and the highest pixel that a record reaches. */
vec4 pixel_box(Record record)
{
  vec2 along = record.axis * record.sigma.x, across = record.axis.yx * record.sigma.y;
  vec2 reach = reach_of(record.opacity, fringe) * sqrt(along * along + across * across);
  return vec4(max(ceil(record.centre - reach - 0.5), vec2(0.0)), min(floor(record.centre + reach - 0.5), size - 1.0));
}

/* Of the splats too slight to see alone, a few stand in for all and take on their opacity. Each
 * splat's lot is fixed, and it fades as its chance falls towards it, so nothing flickers. */
Record pooled(Record record, uint splat)
{
  float chance = record.opacity * record.sigma.x * record.sigma.y / least_weight;
  float lot = float((splat * 2654435769u) >> 8u) / 16777216.0;
  float gain = clamp((1.25 * chance - lot) / (0.25 * chance), 0.0, 1.0) / min(1.125 * chance, 1.0);
  float opacity = record.opacity * gain;
  record.opacity = min(opacity, 1.0);
  record.sigma *= sqrt(max(opacity, 1.0));
  return record;
}

float project(uint copy, uint splat, ivec2 target)
{
  ivec2 source = cell(splat);
  vec4 place = texelFetch(places, source, 0);
  vec4 to_x = copy_row(copy, 0u), to_y = copy_row(copy, 1u), to_z = copy_row(copy, 2u);
  vec4 position = vec4(place.xyz, 1.0);
  vec3 centre = vec3(dot(to_x, position), dot(to_y, position), dot(to_z, position));
  vec4 clip = projection * vec4(centre, 1.0);
  if (!(abs(clip.z) <= clip.w)) {
    return CULLED;
  }

  uvec4 shape = floatBitsToUint(texelFetch(shapes, source, 0));
  vec4 style = copy_row(copy, 3u); /* display, size, opacity, bands */
  vec2 ndc = clip.xy / clip.w;
  vec2 limited = clamp(ndc, -JACOBIAN_LIMIT, JACOBIAN_LIMIT);
  mat4 rows = transpose(projection);
  vec2 zoom = 0.5 * style.y * growth * size / clip.w;
  mat3 to_object = mat3(to_x.xyz, to_y.xyz, to_z.xyz); /* for gradients, which use the transpose */
  mat3 axes = stored_axes(shape);
  float opacity = unpackUnorm2x16(floatBitsToUint(place.w)).x * style.z;
  Record record = footprint((to_object * (zoom.x * (rows[0].xyz - limited.x * rows[3].xyz))) * axes,
                            (to_object * (zoom.y * (rows[1].xyz - limited.y * rows[3].xyz))) * axes,
                            opacity,
                            copy_row(copy, 4u).w != 0.0);
  record.centre = (0.5 * ndc + 0.5) * size;
  if (style.x == DISPLAY_POINTS) {
    record.sigma = vec2(POINT_SIGMA * max(style.y, 1.0));
    record.opacity = opacity < MIN_ALPHA ? 0.0 : POINT_OPACITY * style.z;
  }
  if (least_weight > 0.0 && style.x == DISPLAY_SPLATS) {
    record = pooled(record, splat);
  }
  vec4 box = pixel_box(record);
  /* Written so that a NaN is culled. */
  if (!(record.opacity >= MIN_ALPHA && record.sigma.y < 1e18 && all(lessThanEqual(box.xy, box.zw)))) {
    return CULLED;
  }
  if (style.x == DISPLAY_RINGS) {
    record.opacity = -style.z;
  }

  vec3 sight = rows[3].z == 0.0 ? vec3(0.0, 0.0, -1.0) : centre;
  sight = vec3(dot(copy_row(copy, 4u).xyz, sight),
               dot(copy_row(copy, 5u).xyz, sight),
               dot(copy_row(copy, 6u).xyz, sight));
  sight *= inversesqrt(max(dot(sight, sight), 1e-30));
  vec3 colour = vec3(unpackHalf2x16(floatBitsToUint(place.w)).y, unpackHalf2x16(shape.w));
  colour += view_dependent_colour(source, sight, style.w);

  imageStore(records, target, pack_record(record));
  imageStore(colours, target, uvec4(pack_colour(colour), floatBitsToUint(-centre.z), 0u, 0u));
#if TILE
  uvec4 tiles = uvec4(box) / uint(TILE);
  uvec2 span = tiles.zw - tiles.xy + 1u;
  imageStore(boxes, target, vec4(index_to_float(tiles.x | tiles.y << 16u), index_to_float(span.x | span.y << 16u), 0.0, 0.0));
#endif
  return -centre.z;
}

void main()
{
  uint index = GROUP_INDEX * gl_WorkGroupSize.x + gl_LocalInvocationID.x;
  if (index < uint(total)) {
    ivec2 target = cell(uint(first) + index);
    imageStore(keys, target, vec4(project(index / uint(count), index % uint(count) * uint(stride), target)));
  }
}
