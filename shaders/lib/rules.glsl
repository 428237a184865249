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

/* How many standard deviations from its centre a splat fades to MIN_ALPHA, or to `share` times its peak. */
float reach_of(float opacity, float share)
{
  return sqrt(2.0 * max(log(opacity / max(MIN_ALPHA, share * min(opacity, 1.0))), 0.0));
}
