/* Blends each tile's list of splats from near to far, and stops once the tile is opaque.
 *
 * It is shaped for a software GPU, which runs eight threads as one SIMD vector, and whose fetches
 * are slow and shared memory slower. So nothing is shared: each thread fetches a splat once, for
 * two columns of pixels that it keeps in registers. Along a column a Gaussian needs no exp(),
 * because the ratio between neighbouring values itself changes by a constant factor. */

#include "lib/table.glsl"
#include "lib/words.glsl"
#include "lib/halves.glsl"
#include "lib/rules.glsl"
#include "lib/record.glsl"
#include "draw/walls.glsl"

#define COLUMNS (TILE / THREADS_PER_TILE)
#define PIXELS (COLUMNS * TILE)
#define MIDDLE (TILE / 2)
/* A loop saves its variables on every turn, so each turn takes several splats. */
#define SPLATS_PER_TURN 2u
/* exp(-x * x / 2) is exp2(-(FALLOFF * x) * (FALLOFF * x)). */
#define FALLOFF 0.84932180
/* A column whose middle is this many octaves down is empty, and the ratios could overflow. */
#define FAINTEST 120.0

#define PIXEL(i) (origin + ivec2((i) / TILE, (i) % TILE))

void main()
{
  uint strip = gl_GlobalInvocationID.x % uint(THREADS_PER_TILE);
  vec4 job = texelFetch(jobs, cell(gl_GlobalInvocationID.x / uint(THREADS_PER_TILE)), 0);
  ivec2 tile = ivec2(job.xy);
  ivec2 origin = tile * TILE + ivec2(int(strip) * COLUMNS, 0);
  ivec2 size = imageSize(picture);
  uint start = float_to_index(job.z), end = float_to_index(job.w);

  vec4 pixels[PIXELS]; /* the colour so far, and how much of what lies behind still shows */
#if OCCLUDED
  float walls[PIXELS];
#endif
  for (int i = 0; i < PIXELS; i++) {
    vec4 before = texelFetch(so_far, min(PIXEL(i), size - 1), 0);
    pixels[i] = vec4(before.rgb, 1.0 - before.a);
#if OCCLUDED
    walls[i] = wall_depth(texelFetch(scene_depth, min(PIXEL(i), size - 1), 0).x, unproject, nothing);
#endif
  }

  float showing = float(PIXELS);
  for (uint turn = start; turn < end && showing > opaque; turn += SPLATS_PER_TURN) {
    for (uint part = 0u; part < SPLATS_PER_TURN; part++) {
      ivec2 at = cell(float_to_index(texelFetch(entries, cell(min(turn + part, end - 1u)), 0).x));
      Record record = unpack_record(texelFetch(records, at, 0));
      uvec2 colour_and_depth = texelFetch(colours, at, 0).xy;
      vec4 paint = vec4(unpack_colour(colour_and_depth.x), -1.0);
      float opacity = turn + part < end ? record.opacity : 0.0;

      vec2 per_pixel = FALLOFF / record.sigma;
      vec2 right = vec2(record.axis.x, -record.axis.y) * per_pixel, up = record.axis.yx * per_pixel;
      vec2 offset = vec2(origin + ivec2(0, MIDDLE)) + 0.5 - record.centre;
      float bend = exp2(-2.0 * dot(up, up));

      showing = 0.0;
      for (int column = 0; column < COLUMNS; column++) {
        vec2 local = (offset.x + float(column)) * right + offset.y * up;
        float middle = dot(local, local) < FAINTEST ? opacity * exp2(-dot(local, local)) : 0.0;
        float upward = exp2(clamp(-dot(2.0 * local + up, up), -0.5 * FAINTEST, 0.5 * FAINTEST));
        float alpha = middle, ratio = upward;
        /* From the middle up, and then from the middle down. */
        for (int row = 0; row < TILE; row++) {
          int i = column * TILE + (row < MIDDLE ? MIDDLE + row : TILE - 1 - row);
          if (row == MIDDLE) {
            alpha = middle * (bend / upward);
            ratio = bend * (bend / upward);
          }
          float clear = pixels[i].a;
#if OCCLUDED
          clear = uintBitsToFloat(colour_and_depth.y) < walls[i] ? clear : 0.0;
#endif
          pixels[i] += paint * (alpha < MIN_ALPHA ? 0.0 : min(alpha, MAX_ALPHA) * clear);
          showing += clear;
          alpha *= ratio;
          ratio *= bend;
        }
      }
    }
  }

  if (tile.x * TILE < size.x) {
    for (int i = 0; i < PIXELS; i++) {
      if (PIXEL(i).x < size.x && PIXEL(i).y < size.y) {
        vec4 pixel = vec4(pixels[i].rgb, 1.0 - pixels[i].a);
        /* The splats left out are best guessed to look like those in front of them. */
        bool is_closed = showing <= opaque && pixel.a > 0.5;
#if OCCLUDED
        is_closed = is_closed && walls[i] >= FAR;
#endif
        imageStore(picture, PIXEL(i), is_closed ? pixel / pixel.a : pixel);
      }
    }
    imageStore(finished, ivec2(tile.x * THREADS_PER_TILE + int(strip), tile.y), vec4(step(showing, opaque)));
  }
}
