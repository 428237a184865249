/* The vertex stage of a pass that visits every pixel. */

#ifdef VERTEX
void main()
{
  uv = 0.5 * corner.xy + 0.5;
  gl_Position = vec4(corner.xy, 0.0, 1.0);
}
#else
#  define PIXEL_OF(sampled) ivec2(uv * vec2(textureSize(sampled, 0)))
#endif
