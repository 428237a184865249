/* The vertex stage of the overlay passes. A corner is a pixel and the kind of its mark. The theme's colours are
 * fetched here, once, and not for each pixel. */

#ifdef VERTEX
vec3 theme_colour(int index)
{
  return texelFetch(palette, ivec2(index, 0), 0).rgb;
}

void main()
{
  vec2 place = (corner.xy - target_box.xy) / target_box.zw;
  kind = corner.z;
  grid_ink = theme_colour(0);
  major_ink = theme_colour(1);
  x_ink = theme_colour(2);
  y_ink = theme_colour(3);
  active_ink = theme_colour(4);
  selected_ink = theme_colour(5);
  dragged_ink = theme_colour(6);
  sky = mix(theme_colour(7), theme_colour(8), place.y);
  gl_Position = vec4(2.0 * place - 1.0, 0.0, 1.0);
}
#endif
