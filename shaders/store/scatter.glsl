/* Overwrites some rows of a table, as one quad for each. So it needs no compute shader. */

#include "lib/table.glsl"
#include "lib/words.glsl"

#ifdef VERTEX
void main()
{
  ivec2 source = cell(uint(min(gl_InstanceID * QUADS + int(corner.z), count - 1)));
  vec2 middle = vec2(cell(float_to_index(texelFetch(targets, source, 0).x))) + 0.5;
  texel = texelFetch(fresh, source, 0);
  gl_Position = vec4(2.0 * (middle + 0.45 * corner.xy) / size - 1.0, 0.0, 1.0);
}
#else
void main()
{
  result = texel;
}
#endif
