/* The conventions that splats are trained with. */

/* Variance in square pixels added to every splat, so that none falls between pixels. */
#define DILATION 0.3
/* Farther off screen than this, in NDC, the Jacobian would smear a splat across the picture. */
#define JACOBIAN_LIMIT 1.3
#define MIN_ALPHA (1.0 / 255.0)
#define MAX_ALPHA 0.99
/* In standard deviations; no opacity that is drawn reaches farther. */
#define WIDEST_REACH 4.1
/* In standard deviations of depth; a wall farther from a splat than this hides all of it, or none. */
#define THICKNESS 3.2
#define LARGE_SIGMA 12.0

/* Where a splat ends: at MIN_ALPHA, or at `share` times its peak. The tails of large ones add up to more, so
 * they keep more. `sigma` is along the longer axis. */
float faintest_of(float opacity, float share, float sigma)
{
  return max(MIN_ALPHA, share * clamp(0.5 * LARGE_SIGMA / sigma, 0.5, 1.0) * min(opacity, 1.0));
}

/* How many standard deviations from its centre that is. */
float reach_of(float opacity, float share, float sigma)
{
  return sqrt(2.0 * max(log(opacity / faintest_of(opacity, share, sigma)), 0.0));
}

/* The slope and offset of a line that limits alpha. A large splat that ends early fades out, or its edge would show. */
vec2 fade_of(float opacity, float share, float sigma)
{
  float faintest = faintest_of(opacity, sigma > LARGE_SIGMA ? share : 0.0, LARGE_SIGMA);
  return (faintest > MIN_ALPHA ? 3.0 : 1e6) * vec2(1.0, -faintest);
}

float alpha_of(float value, vec2 ramp)
{
  return max(min(min(value, MAX_ALPHA), ramp.x * value + ramp.y), 0.0);
}
