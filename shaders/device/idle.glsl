/* Does nothing, as a compute or a raster pass. */

void main()
{
#ifdef VERTEX
  uv = corner.xy;
  gl_Position = vec4(2.0, 2.0, 0.0, 1.0);
#elif GROUP_SIZE == 0
  result = vec4(0.0);
#endif
}
