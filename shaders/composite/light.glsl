/* The picture holds premultiplied sRGB values, and the viewport blends in linear light. Converting without first
 * dividing by alpha would leave a dark rim on soft edges. */

vec4 light_of(vec4 splats)
{
  vec3 colour = splats.rgb / max(splats.a, 1e-6);
  vec3 light = pow(colour, vec3(2.2)); /* not the sRGB curve: Blender shows this buffer with 1 / 2.2 */
  return vec4(min(light, 1.0), 1.0) * min(splats.a, 1.0);
}
