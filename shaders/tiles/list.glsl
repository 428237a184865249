/* Lists the entries of one slice, in order of depth. Each thread writes equally many, whatever the splats'
 * sizes, so it first finds the splat that its first entry belongs to. */

#include "lib/table.glsl"
#include "lib/words.glsl"
#include "lib/halves.glsl"
#include "lib/rules.glsl"
#include "lib/record.glsl"
#include "lib/ticket.glsl"
#include "canvas/hidden.glsl"
#include "tiles/entry.glsl"

/* The lowest and highest x of an ellipse within a band of y, all from its centre. `lean` is its correlation. */
vec2 extent_in(vec2 band, vec2 reach, float lean, float fullness)
{
  vec2 y = clamp(clamp(vec2(-lean, lean), band.x / reach.y, band.y / reach.y), -1.0, 1.0);
  return reach.x * (lean * y + vec2(-fullness, fullness) * sqrt(1.0 - y * y));
}

void main()
{
  uint first = THREAD_INDEX * uint(ENTRIES), end = min(first + uint(ENTRIES), uint(count));
  uvec4 start = floats_to_indices(texelFetch(starts, cell(min(first, uint(count - 1)) / uint(ENTRIES)), 0));
  uint rank = start.x, place = start.y;
  for (uint weight = 0u; place >= weight; rank++) {
    place -= weight;
    weight = weight_on(texelFetch(order, cell(rank), 0).y);
  }
  rank--;

  int columns = (int(size.x) + BIN - 1) / BIN;
  for (uint entry = first; entry < end; entry++) {
    vec2 pair = texelFetch(order, cell(rank), 0).xy;
    uint index = index_on(pair.y);
    Record record = unpack_record(texelFetch(records, cell(index), 0));
    vec2 spread = spread_of(record), reach = reach_of(record.opacity, fringe, record.sigma.x) * spread;
    vec4 box = pixels_within(record.centre, reach, size), bins = floor(box / float(BIN));
    float wide = max(bins.z - bins.x + 1.0, 1.0), row = floor((float(place) + 0.5) / wide);
    vec2 bin = bins.xy + vec2(float(place) - row * wide, row);

    vec4 inside = bin.xyxy * float(BIN) + vec4(0.0, 0.0, BIN - 1, BIN - 1), bands = inside + 0.5 - record.centre.xyxy;
    vec2 variance = record.sigma * record.sigma;
    float lean = record.axis.x * record.axis.y * (variance.x - variance.y) / (spread.x * spread.y);
    float fullness = record.sigma.x * record.sigma.y / (spread.x * spread.y);
    vec2 x = extent_in(bands.yw, reach, lean, fullness), y = extent_in(bands.xz, reach.yx, lean, fullness);
    vec2 low = max(ceil(record.centre + vec2(x.x, y.x) - 0.5), max(box.xy, inside.xy));
    vec2 high = min(floor(record.centre + vec2(x.y, y.y) - 0.5), min(box.zw, inside.zw));
    box = vec4(low, high);

    vec2 depths = depths_of(pair.x, unpack_slant(texelFetch(paints, cell(index), 0).y)), horizon = horizon_of(box);
    bool is_listed = all(lessThanEqual(low, high)) && depths.x <= horizon.x;
    bool meets_wall = depths.y >= horizon.y && has_walls(ivec2(bin), wall_box);
    float key = entry_key(uint(bin.y) * uint(columns) + uint(bin.x), uvec4(box - inside.xyxy) / uint(TILE));
    float value = index_to_float(needs_depths != 0 || meets_wall ? MEETS_WALL + rank : index);
    imageStore(entries, cell(entry), vec4(is_listed ? key : CULLED, value, 0.0, 0.0));

    bool is_last = ++place == weight_on(pair.y);
    rank += uint(is_last);
    place = is_last ? 0u : place;
  }
}
