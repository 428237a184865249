/* Draws a mesh's depth as a colour, which Python can read on every backend. */

#ifdef VERTEX
void main()
{
  gl_Position = to_clip * vec4(corner, 1.0);
  depth_and_w = gl_Position.zw;
}
#else
void main()
{
  result = vec4(0.5 * depth_and_w.x / depth_and_w.y + 0.5);
}
#endif
