/* Projects the chosen pieces of one level of one data block. It writes a record and a pair for the sort for
 * each splat, or only a pair with the key CULLED. */

#include "lib/table.glsl"
#include "lib/words.glsl"
#include "lib/halves.glsl"
#include "lib/rules.glsl"
#include "lib/record.glsl"
#include "lib/ticket.glsl"
#include "project/footprint.glsl"
#include "store/stored_splat.glsl"
#include "store/marks.glsl"
#include "generated/copies"
#include "generated/crops"
#include "project/appearance.glsl"
#include "project/ellipse.glsl"

#if GROUP_SIZE
#  define WRITE(output_name, texel) imageStore(output_name, cell(uint(first) + index), texel)
#else
#  define WRITE(output_name, texel) output_name = texel
#endif

void project_and_store(uint index)
{
  uvec4 piece = floats_to_indices(texelFetch(pieces, cell(index >> uint(piece_bits)), 0));
  uint row = piece.y + (index & ((1u << uint(piece_bits)) - 1u)), stored_row = min(row, uint(count - 1));
#if IN_FILE_ORDER
  stored_row = float_to_index(texelFetch(file_order, cell(stored_row), 0).x);
#endif
  Footprint footprint = project(piece.x, stored_row);

  float opacity = abs(footprint.opacity);
  vec2 spread = sqrt(footprint.covariance.xz);
  /* A little more than the packed record reaches, so that the weight is never too small. */
  float reach = reach_of(1.002 * opacity, fringe, sqrt(major_variance(footprint.covariance))) * 1.002 + 0.002;
  vec4 box = pixels_within(footprint.centre, reach * spread, size);
  bool is_seen = row < uint(count) && opacity >= MIN_ALPHA && all(lessThanEqual(box.xy, box.zw));
  vec2 bins = is_seen ? floor(box.zw / float(BIN)) - floor(box.xy / float(BIN)) + 1.0 : vec2(1.0);
  WRITE(pairs, vec4(is_seen ? footprint.depth : CULLED, ticket_of(uint(first) + index, bins.x * bins.y), 0.0, 0.0));
  if (is_seen) {
    Record record = record_of(footprint);
    WRITE(records, pack_record(record));
    WRITE(paints, uvec4(pack_colour(footprint.colour), pack_slant(slant_of(footprint, record)), 0u, 0u));
  }
}

#if GROUP_SIZE
void main()
{
  if (THREAD_INDEX < uint(total)) {
    project_and_store(THREAD_INDEX);
  }
}
#else
void main()
{
  int index = int(gl_FragCoord.y) * TABLE_WIDTH + int(gl_FragCoord.x) - first;
  if (index >= 0 && index < total) {
    project_and_store(uint(index));
  }
  else {
    discard;
  }
}
#endif
