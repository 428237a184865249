/* View depth as a 0..1 value for the depth test. It is logarithmic on both sides of zero, so it
 * resolves five parts in a million at any distance, whatever the clip planes. */
float depth_code(float depth)
{
  return clamp(0.5 + sign(depth) * log2(1.0 + abs(depth) * 1e4) / 128.0, 0.0, 1.0);
}
