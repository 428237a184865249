/* Builds a level from the one below. A thread sorts a WINDOW of neighbouring splats into MERGED clusters by
 * k-means, and makes each cluster one Gaussian with the same mean and spread. */

#include "lib/table.glsl"
#include "lib/words.glsl"
#include "lib/halves.glsl"
#include "store/stored_splat.glsl"

/* The variance that the screen adds to every splat where this level is shown, in squared spacings. */
#define BLUR 0.6
/* A merged splat's error is its size times the root of this plus its splats' variance in colour. So flat
 * colours merge sooner than detail does. */
#define LEAST_CONTRAST 0.002

struct Window {
  uint start, end;
  vec3 origin;
  float spacing;
};

Window window_of(uint index)
{
  Window window;
  window.start = index * uint(WINDOW);
  window.end = min(window.start + uint(WINDOW), uint(count));
  window.origin = texelFetch(places, cell(window.start), 0).xyz;
  vec3 last = window.origin;
  vec2 octaves = vec2(0.0);
  for (uint row = window.start + 1u; row < window.end; row++) {
    vec3 position = texelFetch(places, cell(row), 0).xyz;
    float gap = distance(position, last);
    octaves += gap > 1e-15 && gap < 1e15 ? vec2(log2(gap), 1.0) : vec2(0.0);
    last = position;
  }
  window.spacing = exp2(octaves.x / max(octaves.y, 1.0));
  return window;
}

/* In spacings from the window's origin, so that no sum overflows or cancels. */
Stored within(Window window, uint row)
{
  Stored splat = stored_splat(row);
  splat.position = clamp((splat.position - window.origin) / window.spacing, -1e6, 1e6);
  for (int axis = 0; axis < 3; axis++) {
    splat.axes[axis] = clamp(splat.axes[axis] / window.spacing, -1e6, 1e6);
  }
  return splat;
}

float variance_of(Stored splat)
{
  return dot(splat.axes[0], splat.axes[0]) + dot(splat.axes[1], splat.axes[1]) + dot(splat.axes[2], splat.axes[2]);
}

/* How much of the screen it covers. */
float mass_of(Stored splat)
{
  return splat.opacity * (splat.own * variance_of(splat) / 3.0 + BLUR);
}

/* Opacities do not add up, but optical depths do. Over a whole Gaussian, that is the dilogarithm of its opacity. */
float density_of(Stored splat)
{
  float o = splat.opacity, cube = o * o * o;
  return stands_for > 1.0 ? o : o * (1.0 + o * (0.25 + 0.11 * o) + 0.26 * cube * cube);
}

/* Splats cluster by their place and their size. Taking in their colour too gave worse pictures. */
vec4 traits_of(Stored splat)
{
  return vec4(splat.position, sqrt(variance_of(splat)));
}

uint top_half(float share)
{
  return uint(int(floor(clamp(share, -1.0, 1.0) * TOP_STEPS + 0.5))) << 16u;
}

/* The inverse of `stored_sh`. It need not know which byte is which coefficient. */
uvec4 packed_sh(vec4 coefficients[8])
{
  coefficients[0].x = coefficients[1].x = coefficients[2].x = 0.0;
  vec4 largest = vec4(0.0);
  for (int word = 0; word < 8; word++) {
    largest = max(largest, abs(coefficients[word]));
  }
  uint range = pack_half(127.0 / 112.0 * max(max(largest.x, largest.y), max(largest.z, largest.w))) & 0xFFF0u;
  uvec4 words = uvec4((range >> 8u) & 0xF0u, (range >> 4u) & 0xF0u, range & 0xF0u, 0u);
  for (int word = 0; word < 8; word++) {
    vec4 steps = clamp(floor(coefficients[word] * (127.0 / 16.0) / unpack_half(range) + 0.5), -7.0, 7.0);
    uvec4 nibbles = uvec4(ivec4(steps)) & 15u;
    words[word % 4] |= (nibbles.x | (nibbles.y << 8u) | (nibbles.z << 16u) | (nibbles.w << 24u)) << (word < 4 ? 4u : 0u);
  }
  /* The top byte must stay within what a word may hold. */
  return words - uvec4(equal(words >> 24u, uvec4(127u))) * 0x0F000000u;
}

/* The splats of a window whose bits are set become this row. Returns its squared error. */
float merge(Window window, uint members, uint target)
{
  float mass = 0.0, opacity = 0.0, own = 0.0, colour_squares = 0.0, spread = 0.0, vote = 0.0;
  vec3 mean = vec3(0.0), colour = vec3(0.0), variances = vec3(0.0), covariances = vec3(0.0), pivot = vec3(0.0);
  vec4 sh[8];
  for (int word = 0; word < 8; word++) {
    sh[word] = vec4(0.0);
  }
  for (; members != 0u; members &= members - 1u) {
    uint row = window.start + bit_number(members & (0u - members));
    Stored splat = within(window, row);
    float weight = mass_of(splat);
    pivot = mass == 0.0 ? splat.position : pivot;
    vec3 p = splat.position - pivot;
    mat3 a = splat.axes;
    mass += weight;
    vote += splat.is_antialiased ? weight : -weight;
    opacity += density_of(splat);
    own += density_of(splat) * splat.own * variance_of(splat);
    mean += weight * p;
    splat.colour = max(splat.colour, 0.0);
    colour += weight * splat.colour;
    colour_squares += weight * dot(splat.colour, splat.colour);
    spread += weight * dot(p, p);
    variances += weight * (p * p + a[0] * a[0] + a[1] * a[1] + a[2] * a[2]);
    covariances += weight * (p.xxy * p.yzz + a[0].xxy * a[0].yzz + a[1].xxy * a[1].yzz + a[2].xxy * a[2].yzz);
    Harmonics harmonics = stored_sh(row);
    for (int word = 0; word < 8; word++) {
      uint bytes = word < 4 ? harmonics.a[word % 4] : harmonics.b[word % 4];
      sh[word] += (word / 4 < degree ? weight * harmonics.range : 0.0) * unpackSnorm4x8(bytes);
    }
  }
  float share = 1.0 / max(mass, 1e-30);
  mean *= share;
  colour *= share;
  for (int word = 0; word < 8; word++) {
    sh[word] *= share;
  }
  variances = max(variances * share - mean * mean, 1e-12);
  vec3 scale = sqrt(variances);
  vec3 r = clamp((covariances * share - mean.xxy * mean.yzz) / (scale.xxy * scale.yzz), -1.0, 1.0);
  r.z = (r.z - r.x * r.y) * inversesqrt(max((1.0 - r.x * r.x) * (1.0 - r.y * r.y), 1e-12));
  float variance = variances.x + variances.y + variances.z;
  own /= max(opacity * variance, 1e-30);

  uint top = uint(clamp((log2(max(opacity, 1e-30)) - LOWEST_OPACITY_OCTAVE) * OPACITY_STEPS + 0.5, 0.0, 506.0)) << 6u;
  top |= top == 0u ? 0u : uint(clamp(64.0 * sqrt(own) - 0.5, 0.0, 63.0));
  vec3 octaves = log2(scale * window.spacing) / LOG_SCALE_LIMIT;
  uvec4 shape = uvec4(pack_half(colour.g), pack_half(colour.b), top_half(octaves.x) >> 16u, top_half(octaves.y) >> 16u);
  shape |= uvec4(top_half(r.x), top_half(r.y), top_half(r.z), top_half(octaves.z));
  float red_and_opacity = words_to_floats(uvec4(pack_half(colour.r) | ((vote > 0.0 ? 0u - top : top) << 16u))).x;
  imageStore(new_places, cell(target), vec4(window.origin + (pivot + mean) * window.spacing, red_and_opacity));
  imageStore(new_shapes, cell(target), words_to_floats(shape));
  if (degree > 0) {
    imageStore(new_sh, cell(target), words_to_floats(packed_sh(sh)));
  }

  spread = max(spread * share - dot(mean, mean), 0.0);
  float contrast = clamp(colour_squares * share - dot(colour, colour), 0.0, 1.0);
  return min(opacity / 3.0, 1.0) * (spread + variance) * (LEAST_CONTRAST + contrast);
}

void main()
{
  uint index = uint(first) + THREAD_INDEX;
  if (index * uint(WINDOW) >= uint(count)) {
    return;
  }
  Window window = window_of(index);
  vec4 centres[MERGED], sums[MERGED];
  float masses[MERGED];
  uint clusters[MERGED];
  for (int k = 0; k < MERGED; k++) {
    centres[k] = traits_of(within(window, window.start + (window.end - window.start) * uint(2 * k + 1) / uint(2 * MERGED)));
  }
  for (int turn = 0; turn < rounds; turn++) {
    for (int k = 0; k < MERGED; k++) {
      sums[k] = vec4(0.0);
      masses[k] = 0.0;
      clusters[k] = 0u;
    }
    for (uint row = window.start; row < window.end; row++) {
      Stored splat = within(window, row);
      vec4 traits = traits_of(splat);
      float least = FAR;
      int nearest = 0;
      for (int k = 0; k < MERGED; k++) {
        float found = dot(traits - centres[k], traits - centres[k]);
        nearest = found < least ? k : nearest;
        least = min(found, least);
      }
      for (int k = 0; k < MERGED; k++) {
        float mass = k == nearest ? mass_of(splat) : 0.0;
        sums[k] += mass * traits;
        masses[k] += mass;
        clusters[k] |= uint(mass > 0.0) << (row - window.start);
      }
    }
    for (int k = 0; k < MERGED; k++) {
      centres[k] = masses[k] > 0.0 ? sums[k] / masses[k] : centres[k];
    }
  }

  float error = 0.0;
  for (uint target = index * uint(MERGED); target < (index + 1u) * uint(MERGED); target++) {
    error += merge(window, clusters[0], target);
    for (int k = 1; k < MERGED; k++) {
      clusters[k - 1] = clusters[k];
    }
  }
  imageStore(errors, cell(index), vec4(sqrt(error / float(MERGED)) * window.spacing));
}
