/* Blends each tile's splats from near to far, and stops once the tile is opaque.
 *
 * A thread keeps one tile in registers, and so fetches a splat once for all its pixels. Across them a Gaussian
 * needs no exp(), because the ratio between neighbouring values itself changes by a constant factor.
 *
 * A bin's own job takes its entries up to the second multiple of STRETCH. Each later stretch is a job of an
 * earlier dispatch, whose result that job lays behind its own. So no thread runs for long.
 *
 * For a SURFACE it blends depths, as shadows/surface.glsl describes them, and only what lies beyond the walls.
 * For a DEPTH picture, each splat's view depth is its colour. Both take every splat through the loop for contact. */

#include "lib/table.glsl"
#include "lib/words.glsl"
#include "lib/halves.glsl"
#include "lib/rules.glsl"
#include "lib/record.glsl"
#include "lib/ticket.glsl"
#if WALLED
#include "lib/walls.glsl"
#endif
#include "sort/total.glsl"
#include "tiles/entry.glsl"
#if SURFACE
#include "shadows/surface.glsl"
#endif

#define PIXELS (TILE * TILE)
/* A loop saves its variables on every turn, so each turn takes several splats. */
#define SPLATS_PER_TURN 4
/* exp(-x * x / 2) is exp2(-(FALLOFF * x) * (FALLOFF * x)). */
#define FALLOFF 0.84932180
/* A tile whose corner is this many octaves down is empty, and the ratios could overflow. */
#define FAINTEST 110.0

/* A picture's tile is finished by the sum of what still shows, and a surface's by its most open pixel. */
#define WITH_PIXEL(sum, open) (SURFACE != 0 ? max(sum, float(PIXELS) * (open)) : sum + (open))

#define ALL_BITS uvec4(0xFFFFFFFFu)
#define STEP(i) ivec2((i) / TILE, (i) % TILE)

ivec2 stretch_pixel(uint stretch, ivec2 within)
{
  return ivec2(stretch % uint(STRETCH_COLUMNS), stretch / uint(STRETCH_COLUMNS)) * BIN + within;
}

/* The bits of a block that belong to entries before `limit`. */
uvec4 bits_before(uint limit, uint block)
{
  ivec4 counts = clamp(int(limit) - int(block * uint(BLOCK)) - ivec4(0, 32, 64, 96), 0, 32);
  return ~((ALL_BITS << uvec4(counts >> 1)) << uvec4(counts - (counts >> 1)));
}

void main()
{
  ivec2 last = ivec2(size) - 1, bins = last / BIN + 1;
  /* A software GPU gives each core one range of the groups, so neighbouring jobs are dealt apart. */
  uint group = THREAD_INDEX / uint(GROUP_SIZE);
  uint job = group % uint(hand_size) * uint(HANDS) + group / uint(hand_size);
  uint lane = gl_LocalInvocationID.x;
  ivec2 tile = ivec2((lane & 3u) | ((lane >> 2u) & 4u), ((lane >> 2u) & 3u) | ((lane >> 3u) & 4u));

  uint total = sorted_count(), stretch_start = job * uint(STRETCH);
  uvec2 own = uvec2(bin_box.xy) + uvec2(job % uint(bin_box.z), job / uint(bin_box.z));
  uint bin = bin_of(texelFetch(entries, cell(min(stretch_start, max(total, 1u) - 1u)), 0).x);
  bin = is_stretch == 0 ? own.y * uint(bins.x) + own.x : bin;
  bool is_job = is_stretch == 0 ? job < uint(bin_box.z * bin_box.w) : stretch_start < total;
  bin = is_job ? bin : 0u;
  ivec2 place = ivec2(bin % uint(bins.x), bin / uint(bins.x)), origin = place * BIN + tile * TILE;
  uint start = float_to_index(texelFetch(bin_starts, cell(bin), 0).x);
  uint bin_end = float_to_index(texelFetch(bin_starts, cell(bin + 1u), 0).x);
  uint next_stretch = start / uint(STRETCH) + 2u;
  is_job = is_job && (is_stretch == 0 || job >= next_stretch);
#if SURFACE
  is_job = is_job && all(greaterThanEqual(vec2(place), bin_box.xy)) && all(lessThan(vec2(place), bin_box.xy + bin_box.zw));
#elif !DEPTH
  is_job = is_job && has_walls(place, wall_box) == (WALLED != 0);
#endif
  start = is_stretch == 0 ? start : stretch_start;
  uint end = is_job ? min(bin_end, (is_stretch == 0 ? next_stretch : job + 1u) * uint(STRETCH)) : start;

  vec4 pixels[PIXELS]; /* the colour so far, and how much of what lies behind still shows */
  float showing = 0.0;
  for (int i = 0; i < PIXELS; i++) {
    ivec2 pixel = min(origin + STEP(i), last);
    vec4 before = has_front != 0 && is_stretch == 0 ? texelFetch(front, has_front * pixel, 0) : vec4(0.0);
    pixels[i] = vec4(before.rgb, 1.0 - before.a);
    showing = WITH_PIXEL(showing, pixels[i].a);
  }

  float closed = opaque * float(PIXELS);
  uint first_block = start / uint(BLOCK), end_block = start < end ? (end - 1u) / uint(BLOCK) + 1u : first_block;
  uvec4 first_bits = ~bits_before(start, first_block), last_bits = bits_before(end, end_block - 1u);
  uint block = first_block, base = 0u;
  uvec4 bits = uvec4(0u), next_bits = uvec4(0u);
  bool is_at_wall = false;
#define CONTACT 0
#if !SURFACE && !DEPTH
#include "tiles/turns.glsl"
#endif
#if WALLED
  float limits[PIXELS];
  for (int i = 0; i < PIXELS; i++) {
    limits[i] = wall_at(min(origin + STEP(i), last));
#if SURFACE
    limits[i] = limits[i] < FAR ? even_depth(limits[i]) : -FAR;
#endif
  }
  is_at_wall = false;
#undef CONTACT
#define CONTACT 1
#include "tiles/turns.glsl"
#endif

  for (; is_job && is_stretch == 0 && showing > closed && next_stretch * uint(STRETCH) < bin_end; next_stretch++) {
    for (int i = 0; i < PIXELS; i++) {
      vec4 behind = texelFetch(stretches, stretch_pixel(next_stretch, tile * TILE + STEP(i)), 0);
#if SURFACE
      pixels[i] = with_layer(pixels[i], behind.xy / max(behind.z, 1e-20), behind.a);
#else
      pixels[i] += pixels[i].a * vec4(behind.rgb, -behind.a);
#endif
    }
  }

  ivec2 corner = is_stretch == 0 ? origin : stretch_pixel(job, tile * TILE);
  for (int i = 0; i < PIXELS; i++) {
    vec4 pixel = vec4(pixels[i].rgb, 1.0 - pixels[i].a);
    /* The splats left out are best guessed to look like those in front of them. */
    bool is_closed = SURFACE == 0 && DEPTH == 0 && showing <= closed && pixel.a > 0.5;
#if WALLED
    is_closed = is_closed && limits[i] >= FAR;
#endif
    if (is_job && all(lessThanEqual(origin + STEP(i), last))) {
      imageStore(picture, corner + STEP(i), is_closed ? pixel / pixel.a : pixel);
    }
  }
}
