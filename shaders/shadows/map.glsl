/* Draws copies of a mesh into a map, or their underside beside their tops. */

#ifdef VERTEX
#include "lib/table.glsl"
#include "generated/casters"

void main()
{
  uint copy = uint(first + gl_InstanceID);
  vec4 position = vec4(corner, 1.0);
  vec3 viewed = vec3(dot(caster_to_view(copy, 0u), position),
                     dot(caster_to_view(copy, 1u), position),
                     dot(caster_to_view(copy, 2u), position));
  gl_Position = projection * vec4(viewed, 1.0);
  depth_and_reach = vec2(-viewed.z, caster_reach(copy));
}
#else
void main()
{
#  if UNDERSIDE
  result = vec4(texelFetch(tops, ivec2(gl_FragCoord.xy), 0).xy, depth_and_reach.x, 0.0);
#  else
  result = vec4(depth_and_reach, 0.0, 0.0);
#  endif
}
#endif
